#include "core/analyses/localize/postprocess/postprocess.h"

#include "core/analyses/localize/output/spot_exports.h"
#include "core/analyses/localize/output/spot_table.h"
#include "core/analyses/localize/postprocess/drift.h"
#include "core/analyses/localize/postprocess/render.h"
#include "core/analyses/localize/postprocess/spot_filter.h"
#include "core/base/text.h"
#include "core/io/images/image_series.h"
#include "core/io/results/result_file.h"
#include "core/io/results/result_store.h"
#include "core/math/lanes.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace warpfit::localize {
namespace {

constexpr std::array<const char*, 3> placeColumns{"x_nm", "y_nm", "z_nm"};
constexpr std::array<const char*, 3> errorColumns{"x_se_nm", "y_se_nm", "z_se_nm"};

/// Whether a value that is one word or a list of them has `word`.
bool lists(const Settings& settings, const std::string& key, std::string_view word)
{
    const Node given = settings.value(key);
    return given.text == word || std::ranges::count(given.items, word, &Node::text) > 0;
}

void checkWords(const Settings& settings, const std::string& key)
{
    const Node* given = settings.root().find(key);
    if (!given)
        return;
    const Setting word{.key = key, .type = SettingType::Choice, .choices = settings.schema().find(key)->choices};
    for (const Node& item : given->isList() ? std::span(given->items) : std::span(given, 1))
        word.check(item);
}

/// Of figure.png and figure.pdf, those that the job wants.
std::vector<std::pair<std::string, FigureFormat>> figuresOf(const Settings& settings)
{
    std::vector<std::pair<std::string, FigureFormat>> figures;
    if (lists(settings, "render.figure", "png") || (settings.has("render.region") && !settings.has("render.figure")))
        figures.emplace_back("figure.png", FigureFormat::Png);
    if (lists(settings, "render.figure", "pdf"))
        figures.emplace_back("figure.pdf", FigureFormat::Pdf);
    return figures;
}

/// `area` is left, top, right and bottom.
RenderView viewOf(const Settings& settings, const Numbers& area)
{
    const double pixelNm = settings.number("render.pixel_nm");
    const auto pixels = [pixelNm](double nm) {
        return static_cast<int>(std::clamp(std::ceil(nm / pixelNm - 1e-9), 1.0, 2e9));
    };
    return {area[0], area[1], pixelNm, pixels(area[2] - area[0]), pixels(area[3] - area[1])};
}

RenderView figureViewOf(const Settings& settings, std::array<double, 2> fieldNm)
{
    return viewOf(settings, settings.has("render.region") ? settings.numbers("render.region")
                                                          : Numbers{0, 0, fieldNm[0], fieldNm[1]});
}

std::vector<DriftSpot> driftSpotsOf(const Table& table, int axes)
{
    const Integers good = okRows(table);
    std::vector<DriftSpot> spots(good.size());
    const auto& frames = std::get<Integers>(table.column("frame").values);
    for (int axis = 0; axis < axes; ++axis) {
        const Column& places = table.column(placeColumns[axis]);
        const Column& errors = table.column(errorColumns[axis]);
        for (std::size_t i = 0; i < good.size(); ++i) {
            spots[i].frame = frames[good[i]];
            spots[i].place[axis] = places.number(good[i]);
            spots[i].variance[axis] = square(errors.number(good[i]));
        }
    }
    return spots;
}

/// Returns the farthest that the sample was from where it began; NaN if it is not corrected.
double correctDrift(Result& result, const Acquisition& acquisition, Dispatcher& dispatcher)
{
    dispatcher.progress().announce("Correcting drift");
    const int axes = acquisition.hasDepth() ? 3 : 2;
    std::vector<DriftSpot> spots = driftSpotsOf(result.table, axes);
    const auto count = std::ssize(spots);
    const auto curve = estimateDrift(std::move(spots), axes, dispatcher.performance().threads, dispatcher.stopToken());
    if (!curve) {
        dispatcher.progress().warn(concat("The drift was not corrected: there are too few spots (",
                                          groupedNumber(count), ")",
                                          std::cmp_less(count, minSpotsForDrift)
                                              ? concat(". It takes at least ", minSpotsForDrift, ".")
                                              : " that fall on the same structure in different parts of the movie."));
        return emptyCell;
    }
    const IndexRange range = acquisition.frames;
    dispatcher.requireMemory(static_cast<double>(range.count) * 4 * sizeof(double),
                             concat("the drift of ", counted(range.count, "frame")));
    const Shift start = curve->at(static_cast<double>(range.first));
    Integers frames(range.count);
    std::array<Numbers, 3> drift;
    double farthest = 0;
    for (std::int64_t i = 0; i < range.count; ++i) {
        frames[i] = range.first + i;
        const Shift shift = curve->at(static_cast<double>(frames[i]));
        for (std::size_t axis = 0; axis < drift.size(); ++axis)
            drift[axis].push_back(shift[axis] - start[axis]);
        farthest = std::max(farthest, std::hypot(drift[0].back(), drift[1].back(), drift[2].back()));
    }
    std::vector<Column>& columns = result.tables["drift"].columns;
    columns.push_back({"frame", "", std::move(frames)});
    const auto& spotFrames = std::get<Integers>(result.table.column("frame").values);
    for (int axis = 0; axis < axes; ++axis) {
        Column& column = *std::ranges::find(result.table.columns, placeColumns[axis], &Column::name);
        result.uncorrected.push_back(column);
        auto& places = std::get<Numbers>(column.values);
        for (std::size_t row = 0; row < places.size(); ++row)
            places[row] -= drift[axis].at(spotFrames[row] - range.first);
        columns.push_back({concat("d", placeColumns[axis]), "nm", std::move(drift[axis])});
    }
    return farthest;
}

void draw(Result& result, const Settings& settings, const Acquisition& acquisition, Dispatcher& dispatcher)
{
    dispatcher.progress().announce("Drawing");
    const RenderMethod method =
        settings.text("render.method") == "histogram" ? RenderMethod::Histogram : RenderMethod::Gaussian;
    result.render =
        renderSpots(result.kept(), method, viewOf(settings, {0, 0, acquisition.fieldNm[0], acquisition.fieldNm[1]}),
                    dispatcher.stopToken());
    const auto figures = figuresOf(settings);
    if (figures.empty())
        return;
    const RenderView view = figureViewOf(settings, acquisition.fieldNm);
    const auto image = std::make_shared<const ColouredImage>(
        colouredSpots(result.kept(), view,
                      {colouringNamed(settings.text("render.colour"), acquisition.hasDepth()),
                       settings.number("render.brightness"), method},
                      dispatcher.stopToken()));
    for (const auto& [name, format] : figures) {
        result.files[name] = [image, format, pixelNm = view.pixelNm](PendingFile& file, const Result& /*result*/) {
            writeFigure(file, format, *image, pixelNm);
        };
    }
}

void addExports(Result& result, const Settings& settings, const Acquisition& acquisition, Integers goodRows)
{
    const auto rows = std::make_shared<const Integers>(std::move(goodRows));
    const auto add = [&](const char* name, auto* write) {
        result.files[name] = [=](PendingFile& file, const Result& done) {
            write(file, TableRows(done.table, rows.get()), acquisition);
        };
    };
    if (lists(settings, "export", "picasso")) {
        add("locs.hdf5", writePicassoSpots);
        result.files["locs.yaml"] = [acquisition](PendingFile& file, const Result& /*result*/) {
            writePicassoInfo(file, acquisition);
        };
    }
    if (lists(settings, "export", "thunderstorm"))
        add("thunderstorm.csv", writeThunderstormTable);
}

/// The job with the keys that the earlier fit was made with in the place of its own.
Settings withEarlierFit(const Settings& settings, const Node& earlier, Progress& progress)
{
    Node job = settings.resolved();
    std::vector<std::string> ignored;
    for (const char* section : {"data", "camera", "psf", "detect", "fit"}) {
        for (const Setting* setting : settings.schema().settings()) {
            const Node* was = earlier.find(setting->key);
            if (setting->key.starts_with(concat(section, ".")) && settings.has(setting->key) &&
                (!was || !sameContent(*was, *job.find(setting->key))))
                ignored.push_back(setting->key);
        }
        job.remove(section);
        if (const Node* was = earlier.find(section))
            job.set(section, *was);
    }
    if (!ignored.empty())
        progress.warn(concat(
            "Ignored, because the input is a result whose spots are already fitted: ", join(ignored, ", "), "."));
    return {std::move(job), settings.schema(), {}};
}

} // namespace

void checkPostprocessing(const Settings& settings)
{
    checkWords(settings, "export");
    checkWords(settings, "render.figure");
    checkWords(settings, "render.colour");
    if (const Numbers area = settings.numbers("render.region");
        !area.empty() && (area[0] >= area[2] || area[1] >= area[3]))
        settings.fail("render.region",
                      "must be [left, top, right, bottom] in nm, with right beyond left and bottom beyond top.");
}

void checkPictures(const Settings& settings, std::array<double, 2> fieldNm, const Dispatcher& dispatcher)
{
    if (!settings.root().entry("render"))
        return;
    const auto require = [&](const RenderView& view, double bytesPerPixel) {
        dispatcher.requireMemory(bytesPerPixel * view.width * view.height,
                                 concat("with a render.pixel_nm of ", view.pixelNm, ", the image of ", view.width,
                                        " × ", view.height, " pixels"));
    };
    require(viewOf(settings, {0, 0, fieldNm[0], fieldNm[1]}), sizeof(float));
    if (figuresOf(settings).empty())
        return;
    const RenderView view = figureViewOf(settings, fieldNm);
    if (constexpr int longest = 16384; std::max(view.width, view.height) > longest) {
        settings.fail("render.region", concat("makes a figure of ", view.width, " × ", view.height,
                                              " pixels, but the limit for a side is ", longest,
                                              ". Choose less, or raise render.pixel_nm."));
    }
    require(view, 5 * sizeof(float));
    if (view.leftNm >= fieldNm[0] || view.topNm >= fieldNm[1] || view.leftNm + view.width * view.pixelNm <= 0 ||
        view.topNm + view.height * view.pixelNm <= 0)
        settings.fail("render.region",
                      concat("lies outside the field, which is ", fieldNm[0], " × ", fieldNm[1], " nm."));
    if (settings.text("render.colour") == "z" && settings.text("psf.model") != "astigmatic")
        settings.fail("render.colour", "is z, which only the astigmatic model fits.");
}

std::vector<std::string> postprocessingFiles(const Settings& settings)
{
    std::vector<std::string> names;
    if (settings.root().entry("render"))
        names.emplace_back(renderFileName);
    for (const auto& [name, format] : figuresOf(settings))
        names.push_back(name);
    if (settings.text("drift.method") == "auto")
        names.emplace_back("drift.csv");
    if (lists(settings, "export", "picasso"))
        names.insert(names.end(), {"locs.hdf5", "locs.yaml"});
    if (lists(settings, "export", "thunderstorm"))
        names.emplace_back("thunderstorm.csv");
    return names;
}

void postprocessSpots(Result& result, const Settings& settings, Dispatcher& dispatcher)
{
    const Acquisition acquisition = Acquisition::of(result.summary, result.table);
    const SpotFilter filter = filterOf(settings);
    result.summary["max_drift_nm"] =
        settings.text("drift.method") == "auto" ? correctDrift(result, acquisition, dispatcher) : emptyCell;
    if (acquisition.isMovie || !filter.empty())
        result.keptRows = passingRows(result.table, filter, acquisition.isMovie);
    Integers good = passingRows(result.table, filter, true);
    if (good.empty() && !okRows(result.table).empty())
        dispatcher.progress().warn("No spots pass the filter.");
    summarizeKept(result, TableRows(result.table, &good));
    if (settings.root().entry("render"))
        draw(result, settings, acquisition, dispatcher);
    addExports(result, settings, acquisition, std::move(good));
}

bool takesResult(const Settings& settings)
{
    const std::vector<std::filesystem::path> files = settings.files("input");
    const auto isResult = [](const std::filesystem::path& file) {
        return sniffFormat(file) == FileFormat::Hdf5 && isResultFile(file);
    };
    if (files.size() > 1 && std::ranges::any_of(files, isResult))
        settings.fail("input", "names an earlier result, which must be the only input.");
    return isResult(files.front());
}

AnalysisOutput postprocessResult(const Settings& settings, Dispatcher& dispatcher)
{
    const Stopwatch clock;
    const std::filesystem::path path = settings.files("input").front();
    Result earlier = readResultFile(path);
    const Json own = earlier.summary.value("result", Json());
    if (earlier.summary.value("analysis", Json()) != "localize" || !own.contains("status_counts"))
        throw InputError({path.string()}, "this result holds no fitted spots.", "input");
    const Settings merged = withEarlierFit(settings, parseYaml(earlier.job, path.string()), dispatcher.progress());
    AnalysisOutput output{
        .result = {.job = blockYaml(merged.resolved()), .summary = own, .table = std::move(earlier.table)}};
    Result& result = output.result;
    for (Column& column : earlier.uncorrected)
        *std::ranges::find(result.table.columns, column.name, &Column::name) = std::move(column);
    std::uint64_t checksum = 0;
    for (std::int64_t number = 0; const Column& column : result.table.columns) {
        if (const auto* values = std::get_if<Numbers>(&column.values); values && !values->empty())
            checksum += imageChecksum(std::as_bytes(std::span(*values)), {number++, 1});
    }
    result.inputs = {{std::filesystem::absolute(path).string(), checksumText(checksum)}};
    result.summary["fits_per_s"] = nullptr;
    output.items = static_cast<std::int64_t>(result.table.rowCount());
    output.readSeconds = clock.seconds();
    dispatcher.stayOnHost("nothing is fitted");
    checkPictures(merged, Acquisition::of(own, result.table).fieldNm, dispatcher);
    postprocessSpots(result, merged, dispatcher);
    return output;
}

} // namespace warpfit::localize

#include "core/analyses/localize/output/localize_views.h"

#include "core/analyses/localize/calibrate/z_calibration.h"
#include "core/analyses/localize/input/movie_sets.h"
#include "core/analyses/localize/input/spot_import.h"
#include "core/analyses/localize/kernel/joint/spot_light.h"
#include "core/analyses/localize/output/localize_summary.h"
#include "core/analyses/localize/output/spot_table.h"
#include "core/analyses/localize/postprocess/postprocess.h"
#include "core/analyses/localize/survey/survey.h"
#include "core/analyses/localize/tasks/spot_fit_task.h"
#include "core/analyses/localize/tasks/spot_stage.h"
#include "core/base/text.h"
#include "core/engine/run_context.h"
#include "core/job/job.h"
#include "core/job/settings/common_settings.h"
#include "core/math/statistics.h"
#include <algorithm>
#include <cmath>

namespace warpfit::localize {

namespace {

/// The fits of image `index`, when it is fitted with `images`, which must lie within one block.
std::vector<PreviewSpot> spotsOfImage(const LocalizeInput& input, IndexRange images, std::int64_t index,
                                      const std::stop_token& stop)
{
    const SpotFactories kernels{cpuSpotKernels};
    SpotStage stage(SpotSource::of(input, images, false), input.setup, kernels);
    CpuRun(Performance::automatic(), stop).context().dispatcher().run(stage);
    const auto [checksums, noiseRatio, placements, rows] = stage.takeBlocks().at(0).arrays();
    if (!input.isMovie)
        return {{{}, rows.at(0)}};
    std::vector<PreviewSpot> spots;
    for (std::size_t i = 0; i < rows.size(); ++i) {
        if (placements[i].frame == index)
            spots.push_back({{placements[i].x - input.origin().x, placements[i].y - input.origin().y}, rows[i]});
    }
    return spots;
}

/// The photons that a spot's region is expected to have, with those of its neighbours and the static background.
std::vector<float> modelOfRegion(const LocalizeInput& input, const ImagePreview& preview, const PreviewSpot& spot)
{
    const FitOptions& options = input.setup.fit;
    const PixelBox box{spot.corner.x, spot.corner.y, spot.corner.x + options.width, spot.corner.y + options.height};
    std::vector<float> light(static_cast<std::size_t>(options.width) * options.height, spot.fit.value[Background]);
    for (const PreviewSpot& other : input.setup.fitsJointly ? std::span(preview.spots) : std::span(&spot, 1))
        addSpotLight(light, box, options.psf, other.fit, other.corner.x, other.corner.y);
    if (input.background.isEmpty())
        return light;
    const std::vector<float> structure = input.background.at(middleOfBlock(preview.index));
    const ImageShape shape = input.series.shape();
    const auto at = [&](int x, int y) {
        return structure[static_cast<std::size_t>(std::clamp(y, 0, shape.height - 1)) * shape.width +
                         std::clamp(x, 0, shape.width - 1)];
    };
    for (int i = 0; i < std::ssize(light); ++i)
        light[i] += at(box.left + i % options.width, box.top + i / options.width) -
                    at(static_cast<int>(spot.x()), static_cast<int>(spot.y()));
    return light;
}

} // namespace

std::optional<LocalizeInput> previewInput(const Settings& settings, const std::stop_token& stop)
{
    SpotSpec spec = spotSpecOf(settings);
    const TaskKind task = taskKindOf(settings);
    if (earlierResultIn(spec.images.input) || holdsForeignSpots(spec.images.input.resolve().front()))
        return std::nullopt;
    if (task == TaskKind::Fit && spotFitSpecOf(settings).separatesMovies)
        spec.images.input = movieSetsOf(spec.images).front().files;
    if (task == TaskKind::CalibrateZ)
        spec = beadFittingSpec(spec);
    // The frames can be shown while the job still lacks their scale or their camera.
    std::string problem;
    for (;;) {
        try {
            LocalizeInput input = task == TaskKind::CalibrateCamera ? openInput(spec, performanceOf(settings))
                                                                    : surveyInput(spec, performanceOf(settings), stop);
            input.problem = task == TaskKind::CalibrateCamera ? "" : problem;
            return input;
        } catch (const InputError& error) {
            if (error.key() == pixelSizeKey && !spec.camera.pixelNm)
                spec.camera.pixelNm = spec.camera.pixelSizeNm();
            else if (error.key() == "camera.electrons_per_adu" && !spec.camera.gain.isGiven)
                spec.camera.gain.isGiven = spec.camera.offsetAdu.isGiven = true;
            else
                throw;
            problem = problem.empty() ? error.what() : problem;
        }
    }
}

ImagePreview previewImage(const LocalizeInput& input, std::int64_t index, const std::stop_token& stop)
{
    ImagePreview preview{index, input.series.image(index)};
    preview.darkAdu = quantile(preview.adu, 0.01);
    preview.brightAdu = quantile(preview.adu, 0.9995);

    preview.spots = spotsOfImage(input, {index, 1}, index, stop);
    return preview;
}

SpotCloseUp closeUpOf(const LocalizeInput& input, const ImagePreview& preview, const PreviewSpot& spot)
{
    const FitOptions& options = input.setup.fit;
    const Camera& camera = input.setup.camera;
    const double pixelNm = input.spec.camera.pixelSizeNm();
    const Placement onMaps = input.isMovie ? spot.corner : input.series.placements({preview.index, 1}).front();
    const Placement onFrame{onMaps.x + input.origin().x, onMaps.y + input.origin().y};
    const Table table =
        tabulate({SpotBlock({}, {}, {&onFrame, 1}, {&spot.fit, 1})}, options.psf, pixelNm, input.spec.psf.depthCurve)
            .table;
    const auto cell = [&table](const char* column) { return table.column(column).number(0); };
    const std::vector<float> light = modelOfRegion(input, preview, spot);
    ColouredImage data{
        .width = options.width, .height = options.height, .palette = Palette::Grey, .valueLabel = "Data"};
    ColouredImage model = data;
    ColouredImage residual{options.width, options.height, {}, {}, -4, 4, Palette::Diverging, "Residual, ±4 SD"};
    for (int y = 0; y < options.height; ++y) {
        for (int x = 0; x < options.width; ++x) {
            const float adu =
                preview
                    .adu[static_cast<std::size_t>(spot.corner.y + y) * input.series.shape().width + spot.corner.x + x];
            const float photons = data.values.emplace_back(camera.photons(adu, onMaps.x + x, onMaps.y + y));
            const float expected = model.values.emplace_back(light[y * options.width + x]);
            residual.values.push_back(
                (photons - expected) /
                std::sqrt(camera.numbers.excessNoise * (expected + camera.variance(onMaps.x + x, onMaps.y + y))));
        }
    }
    model.valueLabel = "Model";
    model.high = data.high = std::max(std::ranges::max(data.values), std::ranges::max(model.values));
    SpotCloseUp closeUp{{data, model, residual}};
    for (const auto& [label, value, error] : {std::array{"x (nm)", "x_nm", "x_se_nm"},
                                              {"y (nm)", "y_nm", "y_se_nm"},
                                              {"z (nm)", "z_nm", "z_se_nm"},
                                              {"Photons", "photons", "photons_se"},
                                              {"Background", "background", "background_se"},
                                              {"x width (nm)", "sigma_x_nm", "sigma_x_se_nm"}}) {
        if (!std::isnan(cell(value)))
            closeUp.facts.push_back({label, std::isnan(cell(error)) ? roundedNumber(cell(value))
                                                                    : withUncertainty(cell(value), cell(error))});
    }
    if (spot.fit.neighbours > 0)
        closeUp.facts.push_back({"Fitted with", counted(spot.fit.neighbours, "neighbour")});
    closeUp.facts.push_back({"p-value", roundedNumber(cell("p_value"), 2)});
    return closeUp;
}

std::vector<Distribution> distributionsOf(const Result& result)
{
    const PsfModel model = Acquisition::of(result.summary.at("result"), result.table).model;
    std::vector<Distribution> all{
        {"x_se_nm", "Precision in x (nm)"}, {"photons", "Photons"}, {"background", "Background (photons/px)"}};
    if (model != PsfModel::Fixed)
        all.push_back({"sigma_x_nm", "Width in x (nm)"});
    if (hasDepth(model))
        all.insert(all.end(), {{"z_nm", "z (nm)"}, {"z_se_nm", "Precision in z (nm)"}});
    if (hasColumn(result.table, "frames"))
        all.push_back({"frames", "Frames in a blink"});
    all.push_back({"p_value", "Goodness of fit (p-value)"});
    std::erase_if(all, [&result](const Distribution& one) { // another program's table lacks some
        const auto* values = std::get_if<Numbers>(&result.table.column(one.column).values);
        return values && !values->empty() &&
               std::ranges::all_of(*values, [](double value) { return std::isnan(value); });
    });
    return all;
}

Chart distributionChart(const Result& result, const Distribution& distribution)
{
    const Integers good = okRows(result.table);
    return histogramChart(TableRows(result.table, &good).numbers(distribution.column), distribution.label);
}

Chart driftChart(const Result& result)
{
    const Table& drift = result.tables.at("drift");
    const TableRows rows(drift);
    Chart chart{.x = {.label = "Frame"}, .y = {.label = "Drift (nm)"}};
    for (const Column& column : std::span(drift.columns).subspan(1)) {
        chart.series.push_back({.name = column.name.substr(1, 1),
                                .style = Series::Style::Line,
                                .x = rows.numbers("frame"),
                                .y = rows.numbers(column.name),
                                .colour = static_cast<int>(chart.series.size())});
    }
    return chart;
}

Chart ringCorrelationChart(const Result& result)
{
    const TableRows rows(result.tables.at("frc"));
    Numbers perUm = rows.numbers("frequency_per_nm");
    for (double& frequency : perUm)
        frequency *= 1000;
    const double resolutionNm = numberOrNan(result.summary.at("result").value("frc_nm", Json()));
    return {.x = {.label = "Spatial frequency (1/µm)"},
            .y = {.label = "FRC"},
            .series = {{.name = std::isnan(resolutionNm)
                                    ? "No resolution"
                                    : concat("Resolution ", roundedNumber(resolutionNm), " nm, at 1/7"),
                        .style = Series::Style::Line,
                        .x = perUm,
                        .y = rows.numbers("frc")}},
            .guideY = 1.0 / 7};
}

Chart spotsPerFrameChart(const Result& result)
{
    const IndexRange frames = Acquisition::of(result.summary.at("result"), result.table).frames;
    const std::int64_t together = 1 + frames.count / 1000;
    Series series{.name = "Spots", .style = Series::Style::Line, .y = Numbers(divideUp(frames.count, together))};
    const Integers good = okRows(result.table);
    for (const double frame : TableRows(result.table, &good).numbers("frame"))
        ++series.y.at((static_cast<std::int64_t>(frame) - frames.first) / together);
    for (std::int64_t bin = 0; bin < std::ssize(series.y); ++bin) {
        const auto length = static_cast<double>(std::min(together, frames.count - bin * together));
        series.x.push_back(static_cast<double>(frames.first + bin * together) + (length - 1) / 2);
        series.y[bin] /= length;
    }
    return {.x = {.label = "Frame"}, .y = {.label = "Spots per frame", .fromZero = true}, .series = {series}};
}

Chart defocusChart(const Result& result)
{
    const Integers order =
        sortedRows(TableRows(result.table), &result.table.column("z_nm") - result.table.columns.data(), false);
    const TableRows rows(result.table, &order);
    Chart chart{.x = {.label = "z (nm)"}, .y = {.label = "Width (nm)"}};
    for (int colour = 0; const char* axis : {"x", "y"}) {
        chart.series.push_back({.name = concat("Beads, along ", axis),
                                .style = Series::Style::Points,
                                .x = rows.numbers("z_nm"),
                                .y = rows.numbers(concat("sigma_", axis, "_nm")),
                                .colour = 5 - colour});
        chart.series.push_back({.name = concat("Curve, along ", axis),
                                .style = Series::Style::Line,
                                .x = rows.numbers("z_nm"),
                                .y = rows.numbers(concat("model_", axis, "_nm")),
                                .colour = colour});
        ++colour;
    }
    return chart;
}

Chart photonTransferChart(const Result& result)
{
    const Integers order =
        sortedRows(TableRows(result.table), &result.table.column("mean_adu") - result.table.columns.data(), false);
    const TableRows rows(result.table, &order);
    return {
        .x = {.label = "Mean (ADU)"},
        .y = {.label = "Variance (ADU²)", .fromZero = true},
        .series = {{.name = "The median pixel", .x = rows.numbers("mean_adu"), .y = rows.numbers("variance_adu2")}}};
}

LocalizeInput inputBehind(const Result& result, const std::stop_token& stop)
{
    SpotSpec spec = spotSpecOf(localizeSettings(result.job));
    constexpr int longestChain = 20; // results could name each other in a cycle
    for (int step = 0; step < longestChain; ++step) {
        const std::optional<std::filesystem::path> earlier = earlierResultIn(spec.images.input);
        if (!earlier)
            break;
        spec = spotSpecOf(localizeSettings(readJob(*earlier).yaml));
    }
    const Json& own = result.summary.at("result");
    for (const MovieSet& set : own.contains("source") ? movieSetsOf(spec.images) : std::vector<MovieSet>()) {
        if (own.at("source") == set.name)
            spec.images.input = set.files;
    }
    if (const Input first = spec.images.input.resolve().front(); holdsForeignSpots(first))
        throw InputError({first.path.string()}, "it is another program's table, which holds no pixels.");
    // Results of version 0.1.0 were fitted with default numbers, each spot alone and on a flat background.
    if (const Json pixelNm = own.value("pixel_size_nm", Json()); pixelNm.is_number())
        spec.camera.pixelNm = pixelNm.get<double>();
    if (!own.contains("camera")) {
        spec.camera.gain.isGiven = spec.camera.offsetAdu.isGiven = true;
        spec.fitsJointly = spec.removesBackground = spec.measuresWidth = false;
    }
    return surveyInput(std::move(spec), ambientPerformance(), stop);
}

SpotCloseUp closeUpOfRow(const LocalizeInput& input, const Result& result, std::int64_t row,
                         const std::stop_token& stop)
{
    // A blink is shown by its first spot.
    const bool isBlink = result.tables.contains(spotsTableName);
    const auto fitted = [&](const char* name) {
        if (isBlink)
            return result.tables.at(spotsTableName)
                .column(name)
                .number(std::llround(result.table.column("id").number(row)));
        const auto raw = std::ranges::find(result.uncorrected, name, &Column::name);
        return (raw == result.uncorrected.end() ? result.table.column(name) : *raw).number(row);
    };
    const std::int64_t index =
        input.isMovie ? std::llround(fitted("frame")) : input.images.first + std::llround(fitted("id"));
    const Place file{input.series.files().front().path.string()};
    if (index < 0 || index >= input.series.shape().count)
        throw InputError(file, "it no longer has this spot's image.");
    ImagePreview preview{index, input.series.image(index)};
    const double pixelNm = input.spec.camera.pixelSizeNm();
    // The noise is measured on a block's first frame, so the fit must start there to find the same spots as the run.
    const std::int64_t first = input.isMovie ? std::max(index - index % framesPerBlock, input.images.first) : index;
    const IndexRange images{
        first,
        input.isMovie ? std::min(first - first % framesPerBlock + framesPerBlock, input.images.end()) - first : 1};
    preview.spots = spotsOfImage(input, images, index, stop);
    for (const PreviewSpot& spot : preview.spots) {
        if (!input.isMovie || std::hypot(input.origin().x + spot.x() - fitted("x_nm") / pixelNm,
                                         input.origin().y + spot.y() - fitted("y_nm") / pixelNm) < 0.1)
            return closeUpOf(input, preview, spot);
    }
    throw InputError(file, "this spot is no longer found in it.");
}

} // namespace warpfit::localize

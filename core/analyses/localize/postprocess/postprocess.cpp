#include "core/analyses/localize/postprocess/postprocess.h"

#include "core/analyses/localize/output/spot_exports.h"
#include "core/analyses/localize/output/spot_table.h"
#include "core/analyses/localize/postprocess/blinks.h"
#include "core/analyses/localize/postprocess/drift.h"
#include "core/analyses/localize/postprocess/nena.h"
#include "core/analyses/localize/postprocess/render.h"
#include "core/analyses/localize/postprocess/ring_correlation.h"
#include "core/analyses/localize/postprocess/spot_filter.h"
#include "core/base/text.h"
#include "core/io/images/tiff.h"
#include "core/math/lanes.h"

#include <algorithm>
#include <cmath>
#include <utility>

// Runs the steps that follow the fit, in this order: drift correction, linking, the filter, rendering and exports. The
// drift is estimated from all `ok` spots, whatever the filter (see drift.cpp). It is set to 0 at the first frame and
// subtracted from every row: corrected position = fitted position − (drift(frame) − drift(first frame)).

namespace warpfit::localize {
namespace {

constexpr const char* renderFileName = "render.tif";

/// `area` is left, top, right and bottom.
RenderView viewOf(double pixelNm, const Numbers& area)
{
    const auto pixels = [pixelNm](double nm) {
        return static_cast<int>(std::clamp(std::ceil(nm / pixelNm - 1e-9), 1.0, 2e9));
    };
    return {area[0], area[1], pixelNm, pixels(area[2] - area[0]), pixels(area[3] - area[1])};
}

RenderView figureViewOf(const RenderSpec& render, std::array<double, 2> fieldNm)
{
    return viewOf(render.pixelNm,
                  render.region.value.empty() ? Numbers{0, 0, fieldNm[0], fieldNm[1]} : render.region.value);
}

std::string figureName(FigureFormat format)
{
    return format == FigureFormat::Png ? "figure.png" : "figure.pdf";
}

/// Subtracts the drift. Returns the sample's greatest distance from its first position, or NaN if no drift could be
/// estimated.
double correctDrift(Result& result, const Acquisition& acquisition, RunContext& context)
{
    context.progress().announce("Correcting drift");
    const int axes = acquisition.axes();
    const Integers good = okRows(result.table);
    const auto found = estimateDrift(placesOf(TableRows(result.table, &good), axes), axes,
                                     context.performance().threads, context.stopToken());
    const auto* curve = std::get_if<DriftCurve>(&found);
    if (!curve) {
        context.progress().warn(
            concat("The drift was not corrected: ",
                   std::get<NoDrift>(found) == NoDrift::TooFewBlinks
                       ? concat("there are too few spots. It takes at least ", minBlinksForDrift, " blinks, and the ",
                                counted(std::ssize(good), "spot"), " here make fewer.")
                       : "no correction made the image sharper. Either the sample did not drift, or too few blinks "
                         "fall on the same structure in different parts of the movie."));
        return notANumber;
    }
    const IndexRange range = acquisition.frames;
    context.requireMemory(static_cast<double>(range.count) * 4 * sizeof(double),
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
    result.addCsvOf("drift");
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

void restoreUncorrected(Result& result)
{
    for (Column& column : result.uncorrected)
        numbersIn(result.table, column.name) = std::move(std::get<Numbers>(column.values));
    result.uncorrected.clear();
}

/// The table becomes that of the blinks, and the spots are kept beside it as they were fitted.
void linkBlinks(Result& result, int maxGap, const Acquisition& acquisition)
{
    const Integers good = okRows(result.table);
    Table blinks = linkedTable(TableRows(result.table, &good), acquisition.axes(), maxGap);
    restoreUncorrected(result);
    result.summary["blinks"] = blinks.rowCount();
    result.tables[spotsTableName] = std::exchange(result.table, std::move(blinks));
}

void draw(Result& result, const RenderSpec& render, const Acquisition& acquisition, RunContext& context)
{
    context.progress().announce("Drawing");
    result.render = renderSpots(result.kept(), render.method,
                                viewOf(render.pixelNm, {0, 0, acquisition.fieldNm[0], acquisition.fieldNm[1]}),
                                context.stopToken());
    result.files[renderFileName] = [](const FileWriting& to) {
        if (const std::optional<Picture>& picture = to.result.render)
            writeTiff(to.file, {1, picture->height, picture->width, SampleType::F32},
                      std::as_bytes(std::span(picture->pixels)), picture->pixelNm);
    };
    if (render.figures.empty())
        return;
    const RenderView view = figureViewOf(render, acquisition.fieldNm);
    const Colouring colouring =
        render.colouring.value.value_or(acquisition.hasDepth() ? Colouring::Depth : Colouring::Density);
    const auto image = std::make_shared<const ColouredImage>(
        colouredSpots(result.kept(), view, {colouring, render.brightness, render.method}, context.stopToken()));
    for (const FigureFormat format : render.figures) {
        result.files[figureName(format)] = [image, format, pixelNm = view.pixelNm](const FileWriting& to) {
            writeFigure(to.file, format, *image, pixelNm);
        };
    }
}

void addExports(Result& result, const PostprocessSpec& spec, const Acquisition& acquisition, Integers goodRows)
{
    const auto rows = std::make_shared<const Integers>(std::move(goodRows));
    const auto add = [&](const char* name, auto* write) {
        result.files[name] = [=](const FileWriting& to) {
            write(to.file, TableRows(to.result.table, rows.get()), acquisition);
        };
    };
    if (spec.exportsPicasso) {
        add("locs.hdf5", writePicassoSpots);
        result.files["locs.yaml"] = [acquisition](const FileWriting& to) { writePicassoInfo(to.file, acquisition); };
    }
    if (spec.exportsThunderstorm)
        add("thunderstorm.csv", writeThunderstormTable);
}

} // namespace

void checkPostprocessing(const PostprocessSpec& spec, PsfModel model, std::array<double, 2> fieldNm,
                         const RunContext& context)
{
    checkFilter(spec, model);
    if (!spec.render)
        return;
    const RenderSpec& render = *spec.render;
    const auto require = [&](const RenderView& view, double bytesPerPixel) {
        context.requireMemory(bytesPerPixel * view.width * view.height,
                              concat("with a render.pixel_nm of ", view.pixelNm, ", the image of ", view.width, " × ",
                                     view.height, " pixels"));
    };
    require(viewOf(render.pixelNm, {0, 0, fieldNm[0], fieldNm[1]}), sizeof(float));
    if (render.figures.empty())
        return;
    const RenderView view = figureViewOf(render, fieldNm);
    if (constexpr int longest = 16384; std::max(view.width, view.height) > longest) {
        render.region.fail(concat("makes a figure of ", view.width, " × ", view.height,
                                  " pixels, but the limit for a side is ", longest,
                                  ". Choose less, or raise render.pixel_nm."));
    }
    require(view, 5 * sizeof(float));
    if (view.leftNm >= fieldNm[0] || view.topNm >= fieldNm[1] || view.leftNm + view.width * view.pixelNm <= 0 ||
        view.topNm + view.height * view.pixelNm <= 0)
        render.region.fail(concat("lies outside the field, which is ", fieldNm[0], " × ", fieldNm[1], " nm."));
    if (render.colouring.value == Colouring::Depth && !hasDepth(model))
        render.colouring.fail("is z, which only the astigmatic and spline models fit.");
}

std::vector<std::string> postprocessingFiles(const PostprocessSpec& spec)
{
    std::vector<std::string> names;
    if (spec.render) {
        names.insert(names.end(), {renderFileName, "frc.csv"});
        std::ranges::transform(spec.render->figures, std::back_inserter(names), figureName);
    }
    if (spec.correctsDrift)
        names.emplace_back("drift.csv");
    if (spec.exportsPicasso)
        names.insert(names.end(), {"locs.hdf5", "locs.yaml"});
    if (spec.exportsThunderstorm)
        names.emplace_back("thunderstorm.csv");
    return names;
}

Table fittedSpotsOf(Result result)
{
    if (result.tables.contains(spotsTableName))
        return std::move(result.tables.at(spotsTableName));
    restoreUncorrected(result);
    return std::move(result.table);
}

void postprocessSpots(Result& result, const PostprocessSpec& spec, RunContext& context)
{
    const Acquisition acquisition = Acquisition::of(result.summary, result.table);
    const SpotFilter filter = filterOf(spec);
    for (const auto& [column, limits] : spec.filter) {
        if (column != "frames" && !hasColumn(result.table, column))
            limits.fail("names a column that these spots do not have.");
    }
    result.summary["max_drift_nm"] = spec.correctsDrift ? correctDrift(result, acquisition, context) : notANumber;
    result.summary["nena_nm"] = nearestNeighbourPrecision(result.table, okRows(result.table));
    result.summary["frc_nm"] = nullptr;
    result.summary.erase("blinks");
    if (spec.maxGap)
        linkBlinks(result, *spec.maxGap, acquisition);
    if (acquisition.isMovie || !filter.empty())
        result.keptRows = passingRows(result.table, filter, acquisition.isMovie);
    Integers good = passingRows(result.table, filter, true);
    if (good.empty() && !okRows(result.table).empty())
        context.progress().warn("No spots pass the filter.");
    summarizeKept(result, TableRows(result.table, &good));
    if (spec.render) {
        context.progress().announce("Measuring the resolution");
        RingCorrelation found = ringCorrelation(result.table, okRows(result.table), good, context.performance().threads,
                                                context.stopToken());
        result.summary["frc_nm"] = found.resolutionNm;
        result.tables["frc"] = std::move(found.curve);
        result.addCsvOf("frc");
    }
    if (spec.render)
        draw(result, *spec.render, acquisition, context);
    addExports(result, spec, acquisition, std::move(good));
}

} // namespace warpfit::localize

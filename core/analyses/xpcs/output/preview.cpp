#include "core/analyses/xpcs/output/preview.h"

#include "core/analyses/xpcs/correlate/movie.h"
#include "core/analyses/xpcs/g2/g2_curve.h"
#include "core/analyses/xpcs/output/g2_views.h"
#include "core/analyses/xpcs/tasks/map_analysis.h"
#include "core/base/text.h"
#include <algorithm>
#include <cmath>

namespace warpfit::xpcs {
namespace {

constexpr int previewSide = 400;

/// Gives the model the contrast and offset that suit the data best.
void scaleToData(MapPair& maps)
{
    std::array<double, 5> sums{};
    auto& [count, x, y, xx, xy] = sums;
    for (std::size_t i = 0; i < maps.data.cells.size(); ++i) {
        if (const double value = maps.data.cells[i], shape = maps.model.cells[i]; !std::isnan(value))
            sums = {count + 1, x + shape, y + value, xx + shape * shape, xy + shape * value};
    }
    const double spread = xx - x * x / count;
    const double contrast = spread > 1e-13 * xx ? (xy - x * y / count) / spread : 0;
    for (Numbers* values : {&maps.model.cells, &maps.model.cuts}) {
        for (double& value : *values)
            value = (y - contrast * x) / count + contrast * value;
    }
}

} // namespace

MapsPreview previewMaps(const XpcsSpec& spec, int wanted, const std::stop_token& stop)
{
    MapFile file = openMapFile(spec.input.resolve().front(), std::filesystem::temp_directory_path());
    checkSelection(spec, file);
    MapsPreview preview{placedBins(spec.selection, file), joined(selectRings(spec.selection, file))};
    SelectionSpec allAngles = spec.selection;
    allAngles.angles.value.reset();
    const Selection rings = joined(selectRings(allAngles, file));
    preview.shown = std::ranges::count(rings.maps, wanted) > 0 ? wanted : preview.selection.maps.front();
    Selection one = rings;
    one.maps = {preview.shown};
    one.experiment.bins = {rings.experiment.bins[std::ranges::find(rings.maps, preview.shown) - rings.maps.begin()]};
    if (!file.hasMaps()) {
        G2Curve curve = curvesOfMultiTau(file, one).front();
        for (double& lag : curve.lags)
            lag *= one.experiment.dt;
        preview.content = g2Chart({&curve, 1});
        return preview;
    }

    const MapStore store(std::move(file), std::move(one), {.isResident = false, .pictureSide = previewSide}, stop);
    const Experiment& experiment = store.experiment();
    const MapPicture& data = store.surveys().front().picture;
    const Parameters start = givenStart(spec.fitsMaps() ? spec.fit : FitSpec(), experiment);
    MapPair maps{data, pictureLike(data, rowsOf({experiment, start, 0})), experiment.dt};
    scaleToData(maps);
    preview.content = std::move(maps);
    return preview;
}

FramesPreview previewFrames(const XpcsSpec& spec, const CorrelationSpec& correlation, const std::stop_token& stop)
{
    const Movie movie = openMovie(spec, correlation);
    checkSelection(spec, movie.emptyFile());
    const QMap& qmap = movie.qmap;
    FramesPreview preview{
        qmap.height, qmap.width, Numbers(qmap.dynamicBins.size()), {qmap.dynamicBins.begin(), qmap.dynamicBins.end()}};
    const auto affordable = static_cast<std::int64_t>(2e7 / static_cast<double>(preview.bins.size()));
    const std::int64_t count = std::clamp<std::int64_t>(affordable, 1, movie.frames.count);
    for (std::int64_t i = 0; i < count; ++i) {
        throwIfStopped(stop);
        std::ranges::transform(preview.logMean, movie.images.image(movie.frames.first + i * movie.frames.count / count),
                               preview.logMean.begin(), std::plus());
    }
    double total = 0;
    for (std::size_t pixel = 0; pixel < preview.bins.size(); ++pixel) {
        const double mean = preview.bins[pixel] > 0 ? preview.logMean[pixel] / static_cast<double>(count) : 0;
        total += mean;
        preview.logMean[pixel] = mean > 0 ? std::log10(mean) : notANumber;
        preview.bins[pixel] = preview.bins[pixel] > 0 ? preview.bins[pixel] : notANumber;
    }
    preview.description =
        concat("Frames ", movie.frames.first + 1, " to ", movie.frames.end(), ", ", roundedNumber(movie.dt, 4),
               " s apart. ", counted(qmap.pixelCount(), "pixel"), " in ", counted(std::ssize(qmap.filledBins()), "bin"),
               ", with a mean of ", roundedNumber(total / static_cast<double>(qmap.pixelCount())), ".");
    preview.warnings = movie.warnings;
    return preview;
}

} // namespace warpfit::xpcs

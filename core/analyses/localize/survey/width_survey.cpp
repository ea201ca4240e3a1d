#include "core/analyses/localize/survey/width_survey.h"

#include "core/analyses/localize/settings/kernel_options.h"
#include "core/analyses/localize/survey/pixels.h"
#include "core/analyses/localize/tasks/frame_fitter.h"
#include "core/engine/progress.h"
#include "core/math/statistics.h"

#include <algorithm>
#include <map>

// Fits some hundreds of spots from all through the input with a free width, and takes the median of those that fit
// best. The first round fits each spot alone and keeps a third, since a neighbour spoils a fit before it widens it
// much. Later rounds start from the last width, fit neighbours together and keep half. So does the first, if the job
// gives a width. A pair that was not resolved only ever widens a spot, so widths that lie well above the others are
// left out. The shares and limits are tuning choices.

namespace warpfit::localize {
namespace {

std::vector<SpotRow> sampledFits(const LocalizeInput& input, const SpotSetup& setup, const std::stop_token& stop)
{
    constexpr std::size_t wanted = 400;
    constexpr int mostInOnePlace = 12; // so that a bead does not outvote the molecules
    const std::unique_ptr<SpotKernels> kernels = makeCpuSpotKernels(chosenSimdSet());
    FrameFitter fitter(*kernels, setup, input.background);
    const auto most = static_cast<std::int64_t>(input.isMovie ? 1 + 20'000'000 / input.series.shape().pixels() : 2000);
    std::vector<SpotRow> fits;
    std::map<std::array<int, 2>, int> visits;
    std::size_t seen = 0;
    for (std::int64_t turn = 0; turn < std::min(input.images.count, most) && fits.size() < wanted && seen < 3 * wanted;
         ++turn) {
        throwIfStopped(stop);
        const std::int64_t index = input.images.first + spreadOut(turn, input.images.count);
        const SampledImage image(input, index);
        const Site site{.cornerX = image.onMaps().x, .cornerY = image.onMaps().y};
        const FrameSpots spots = input.isMovie
                                     ? fitter.fit(image.batch(), static_cast<double>(index))
                                     : FrameSpots{.rows = {kernels->fitRegions(image.batch(), {&site, 1}).front()}};
        for (std::size_t i = 0; i < spots.rows.size(); ++i) {
            const SpotRow& row = spots.rows[i];
            if (row.status != SpotStatus::Ok || !(row.value[Photons] > 3 * row.error[Photons]))
                continue;
            ++seen;
            if (!input.isMovie || ++visits[{spots.corners[i].x, spots.corners[i].y}] <= mostInOnePlace)
                fits.push_back(row);
        }
    }
    return fits;
}

std::optional<double> typicalWidth(std::vector<SpotRow> fits, std::size_t oneIn)
{
    if (fits.empty())
        return std::nullopt;
    std::ranges::sort(fits, {}, &SpotRow::chi2);
    fits.resize(std::max(divideUp(fits.size(), oneIn), std::min<std::size_t>(fits.size(), 5)));
    double width = HUGE_VAL;
    double information = 0;
    for (int round = 0; round < 4; ++round) {
        std::vector<float> widths;
        information = 0;
        for (const SpotRow& fit : fits) {
            if (fit.value[Shape] <= width + 2.5 * fit.error[Shape] + 0.1 * width) {
                widths.push_back(fit.value[Shape]);
                information += 1 / square(double{fit.error[Shape]});
            }
        }
        width = median(widths);
    }
    return square(0.1 * width) * information > 1 ? std::optional(width) : std::nullopt;
}

/// Fits a sample of the spots with a free width, from this start.
std::vector<SpotRow> freeFits(const LocalizeInput& input, double startNm, bool isJoint, const std::stop_token& stop)
{
    const ImageShape shape = input.series.shape();
    SpotSpec spec = input.spec;
    spec.psf = {.model = PsfModel::Sigma, .sigmaNm = {.value = startNm}};
    spec.bounds = {};
    spec.maxIterations = 50;
    spec.tolerance = 0.05;
    spec.detectThreshold = std::max(spec.detectThreshold, 5.0);
    spec.fitsJointly = isJoint;
    spec.regionSize.reset();
    spec.regionSize = std::min({detectOptionsOf(spec).regionSize, shape.width, shape.height});
    SpotSetup setup = setupOf(spec, shape, input.isMovie);
    setup.camera = input.setup.camera;
    return sampledFits(input, setup, stop);
}

} // namespace

std::optional<TypicalSpot> typicalSpot(const LocalizeInput& input, const std::stop_token& stop)
{
    const std::vector<SpotRow> fits = freeFits(input, input.spec.camera.pixelSizeNm(), false, stop);
    const std::optional<double> width = typicalWidth(fits, 3);
    if (!width)
        return std::nullopt;
    std::vector<float> photons;
    for (const SpotRow& fit : fits) {
        if (fit.value[Shape] <= 1.2 * *width) // wider ones may be parts of the background
            photons.push_back(fit.value[Photons]);
    }
    return TypicalSpot{*width, quantile(std::move(photons), 0.75)};
}

std::optional<double> measureWidth(const LocalizeInput& input, const std::stop_token& stop)
{
    const double pixelNm = input.spec.camera.pixelSizeNm();
    double startNm = std::clamp(input.spec.psf.sigmaNm.value / pixelNm, 0.8, 3.0) * pixelNm;
    std::optional<double> widthNm;
    for (int round = 0; round < (input.isMovie ? 6 : 1); ++round) {
        const bool isJoint = input.isMovie && (round > 0 || input.spec.psf.isSigmaGiven);
        const std::optional<double> width =
            typicalWidth(freeFits(input, startNm, isJoint, stop), input.isMovie && !isJoint ? 3 : 2);
        if (!width)
            break;
        // Near the fit's bounds lie hot pixels and rings that are far out of focus, and neither has the PSF's width.
        if (*width < 0.4 || *width > 4.5)
            return std::nullopt;
        widthNm = std::round(10 * *width * pixelNm) / 10;
        if (std::abs(*widthNm / std::exchange(startNm, *widthNm) - 1) < 0.015 && isJoint)
            break;
    }
    return widthNm;
}

} // namespace warpfit::localize

#include "core/analyses/localize/survey/survey.h"

#include "core/analyses/localize/input/camera_checks.h"
#include "core/analyses/localize/survey/background_survey.h"
#include "core/analyses/localize/survey/camera_survey.h"
#include "core/analyses/localize/survey/width_survey.h"
#include "core/base/stopwatch.h"
#include "core/base/text.h"

#include <algorithm>

namespace warpfit::localize {
namespace {

/// Measures the width, and uses it unless the job gives one. It then serves only to count the molecules.
std::optional<double> followWidth(LocalizeInput& input, const std::stop_token& stop)
{
    if (hasDepth(input.spec.psf.model) || !input.spec.measuresWidth)
        return std::nullopt;
    const std::optional<double> widthNm = measureWidth(input, stop);
    if (widthNm && !input.spec.psf.isSigmaGiven) {
        input.spec.psf.sigmaNm.value = *widthNm;
        applySpec(input);
    }
    // Spots that are far wider than the job says are out of focus, which the search allows for by itself.
    const double ratio = widthNm.value_or(notANumber) / input.spec.psf.sigmaNm.value;
    input.setup.searchSigma.reset();
    if (widthNm && std::abs(ratio - 1) > 0.03 && ratio < 1.25)
        input.setup.searchSigma = *widthNm / input.spec.camera.pixelSizeNm();
    return widthNm;
}

/// The width and the background each need the other.
std::optional<double> measureWidthAndBackground(LocalizeInput& input, const Performance& performance,
                                                const std::stop_token& stop)
{
    if (!input.isMovie || !input.spec.removesBackground)
        return followWidth(input, stop);
    constexpr double bytesPerPixel = 100; // that a thread needs
    const double affordable = 0.5 * static_cast<double>(performance.hostBudgetBytes) /
                              (bytesPerPixel * static_cast<double>(input.series.shape().pixels()));
    const auto threads = static_cast<int>(std::clamp<double>(affordable, 1, performance.threads));
    input.background = roughBackground(input, threads, stop);
    if (input.background.isEmpty())
        return followWidth(input, stop);
    const float sigma = input.setup.fit.psf.sigma;
    if (!followWidth(input, stop)) { // all the spots may be steady, and too wide to have been told from the background
        StaticBackground rough = std::exchange(input.background, {});
        followWidth(input, stop);
        input.background = std::move(rough);
    }
    if (std::abs(input.setup.fit.psf.sigma / sigma - 1) > 0.15F)
        input.background = roughBackground(input, threads, stop);
    input.background = refinedBackground(input, threads, stop);
    return followWidth(input, stop);
}

} // namespace

LocalizeInput surveyInput(SpotSpec spec, const Performance& performance, const std::stop_token& stop)
{
    const Stopwatch clock;
    const bool isSaturationGiven = spec.camera.saturationAdu.has_value();
    LocalizeInput input = openInput(std::move(spec), performance);
    if (!isSaturationGiven)
        measureSaturation(input);
    measureCamera(input, stop);
    std::ranges::copy(cameraWarnings(input), std::back_inserter(input.warnings));

    const std::optional<double> widthNm = measureWidthAndBackground(input, performance, stop);
    const PsfSpec& psf = input.spec.psf;
    if (widthNm && psf.isSigmaGiven && std::abs(*widthNm / psf.sigmaNm.value - 1) > 0.1) {
        input.warnings.push_back(concat("psf.sigma_nm is ", psf.sigmaNm.value, ", but the spots measure ",
                                        roundedNumber(*widthNm),
                                        " nm. Check it and camera.pixel_size_nm, or leave it out."));
    }
    input.isWidthGuessed = !widthNm && !psf.isSigmaGiven && psf.model == PsfModel::Fixed;
    input.openSeconds = clock.seconds();
    return input;
}

} // namespace warpfit::localize

#include "core/analyses/localize/settings/kernel_options.h"

#include "core/analyses/localize/kernel/psf.h"
#include "core/base/text.h"

#include <algorithm>
#include <cmath>

namespace warpfit::localize {
namespace {

constexpr double narrowestPx = 0.3;
constexpr double narrowestMeasuredPx = 0.4;
constexpr double widestPx = 5;

float widthInPixels(const Located<double>& widthNm, double pixelNm)
{
    const double pixels = widthNm.value / pixelNm;
    if (pixels < narrowestPx || pixels > largestRegion) {
        widthNm.fail(concat("is ", widthNm.value, " nm, which is ", roundedNumber(pixels), " of a ", pixelNm,
                            " nm pixel, but must be ", narrowestPx, " to ", largestRegion,
                            " pixels. It and camera.pixel_size_nm are in nm, not µm."));
    }
    return static_cast<float>(pixels);
}

/// The defocus curve along x (axis 0) or y (axis 1).
DefocusCurve defocusCurve(const AstigmatismSpec& astigmatism, std::size_t axis, double pixelNm)
{
    return {.sigma = widthInPixels(astigmatism.sigmaNm.at(axis), pixelNm),
            .focusNm = static_cast<float>(axis == 0 ? astigmatism.gammaNm : -astigmatism.gammaNm),
            .depthNm = static_cast<float>(astigmatism.depthNm),
            .cubic = static_cast<float>(astigmatism.cubic.at(axis)),
            .quartic = static_cast<float>(astigmatism.quartic.at(axis))};
}

} // namespace

std::array<double, 2> endsOf(const GivenInterval& given, std::array<double, 2> whole)
{
    const std::array<double, 2> ends = given.value.value_or(whole);
    return {std::isnan(ends[0]) ? whole[0] : ends[0], std::isnan(ends[1]) ? whole[1] : ends[1]};
}

Psf psfOf(const SpotSpec& spec)
{
    const double pixelNm = spec.camera.pixelSizeNm();
    Psf psf{.model = spec.psf.model};
    if (!hasDepth(psf.model)) {
        Located<double> sigmaNm = spec.psf.sigmaNm;
        if (!spec.psf.isSigmaGiven)
            sigmaNm.value = std::clamp(sigmaNm.value, narrowestMeasuredPx * pixelNm, widestPx * pixelNm);
        psf.sigma = widthInPixels(sigmaNm, pixelNm);
        psf.sigmaNm = sigmaNm.value;
        return psf;
    }
    psf.spline = spec.psf.spline.view;
    psf.alongX = defocusCurve(spec.psf.astigmatism, 0, pixelNm);
    psf.alongY = defocusCurve(spec.psf.astigmatism, 1, pixelNm);
    psf.sigma = 0.5F * (widthAt(psf.alongX, 0.0F).sigma + widthAt(psf.alongY, 0.0F).sigma);
    return psf;
}

FitOptions fitOptionsOf(const SpotSpec& spec, int width, int height)
{
    FitOptions options{.psf = psfOf(spec),
                       .width = width,
                       .height = height,
                       .maxIterations = spec.maxIterations,
                       .tolerance = static_cast<float>(spec.tolerance)};
    options.chi2Tail = ChiSquaredTail(width * height - parameterCount(options.psf.model));

    const double pixelNm = spec.camera.pixelSizeNm();
    const BoundsSpec& bounds = spec.bounds;
    const auto bound = [&](Parameter parameter, const GivenInterval& interval, double unit, double low, double high) {
        const auto given = endsOf(interval, {low * unit, high * unit});
        if (given[0] >= given[1])
            interval.fail(
                concat("leaves no room: with the default for its open end it is [", given[0], ", ", given[1], "]."));
        options.lower[parameter] = static_cast<float>(given[0] / unit);
        options.upper[parameter] = static_cast<float>(given[1] / unit);
    };
    bound(X, bounds.x, pixelNm, -2, width + 2);
    bound(Y, bounds.y, pixelNm, -2, height + 2);
    bound(Photons, bounds.photons, 1, 1, HUGE_VAL);
    bound(Background, bounds.background, 1, 0.01, HUGE_VAL);
    for (const Parameter positive : {Photons, Background}) // the likelihood has no value at 0
        options.lower[positive] = std::max(options.lower[positive], 1e-6F);
    if (hasDepth(options.psf.model)) {
        const std::array range = spec.psf.limits ? spec.psf.limits->rangeNm : std::array{-1000.0, 1000.0};
        bound(Shape, bounds.z, 1, range[0], range[1]);
        if (options.lower[Shape] >= range[1] && spec.psf.limits)
            bounds.z.fail(concat("starts beyond the calibration's range, which ends at ", range[1], " nm."));
        if (options.upper[Shape] <= range[0] && spec.psf.limits)
            bounds.z.fail(concat("ends before the calibration's range, which starts at ", range[0], " nm."));
        const DepthCurve fitted = spec.psf.depthCurve.inverse();
        for (float* end : {&options.lower[Shape], &options.upper[Shape]})
            *end = static_cast<float>(fitted.at(spec.psf.limits ? std::clamp<double>(*end, range[0], range[1]) : *end));
    } else {
        bound(Shape, bounds.sigmaX, pixelNm, narrowestPx, widestPx);
        bound(ShapeY, bounds.sigmaY, pixelNm, narrowestPx, widestPx);
    }
    if (options.psf.model == PsfModel::Sigma && bounds.sigmaY.value) { // one width, under either name
        const bool both = bounds.sigmaX.value.has_value();
        options.lower[Shape] = std::max(options.lower[ShapeY], both ? options.lower[Shape] : 0);
        options.upper[Shape] = std::min(options.upper[ShapeY], both ? options.upper[Shape] : infinity);
        if (options.lower[Shape] >= options.upper[Shape])
            bounds.sigmaY.fail("does not overlap fit.bounds.sigma_x_nm, but the model has one width.");
    }
    return options;
}

DetectOptions detectOptionsOf(const SpotSpec& spec)
{
    const Psf psf = psfOf(spec);
    const int sixWidths = static_cast<int>(std::ceil(6 * psf.sigma - 1e-4F)) | 1;
    const int usual = hasDepth(psf.model) ? (spec.psf.limits ? spec.psf.limits->regionSize : usualDepthRegion)
                                          : std::clamp(sixWidths, 7, largestRegion);
    DetectOptions options{.regionSize = spec.regionSize.value_or(usual)};
    options.radius = options.regionSize / 2;
    const int length = 2 * options.radius + 1;
    const Profile<float> profile(length, 0.5F * static_cast<float>(length), {psf.sigma, 1});
    std::copy_n(profile.share, length, options.shape);
    return options;
}

SpotSetup setupOf(const SpotSpec& spec, const ImageShape& shape, bool isMovie)
{
    const DetectOptions detect = detectOptionsOf(spec);
    return {.fit = isMovie ? fitOptionsOf(spec, detect.regionSize, detect.regionSize)
                           : fitOptionsOf(spec, shape.width, shape.height),
            .detect = detect,
            .detectThreshold = static_cast<float>(spec.detectThreshold),
            .fitsJointly = isMovie && spec.fitsJointly,
            .splineKnots = spec.psf.spline.knots};
}

void checkWidthsAndBounds(const SpotSpec& spec)
{
    static_cast<void>(fitOptionsOf(spec, largestRegion, largestRegion));
}

} // namespace warpfit::localize

#pragma once

// Starting values for a spot's fit, close enough that about three scoring steps finish it.
//
// The background is the mean of the region's border. Position and photons come from the moments of the remaining light
// under a Gaussian window. The spot's variance is s² = σ² + 1/12, where 1/12 is the variance of a uniform pixel. A
// window of variance 2s² keeps 2s²/(2s² + s²) = 2/3 of a centred spot's photons, and shrinks its offset by the same
// factor, so both are divided by 2/3.
//
// For the astigmatic model, z and the photons come from linear least squares of the PSF over a flat background, at the
// best of seven depths within ±(|focus| + depth). The number of depths, the limit of one pixel on the offset and the
// least background of 0.1 photons are tuning choices.

#include "core/analyses/localize/kernel/likelihood.h"

namespace warpfit::localize {

template <class V>
struct Position {
    V x;
    V y;
};

/// The centre of the brightest 3 × 3 square.
template <class V>
WARPFIT_HOST_DEVICE Position<V> brightestSquare(const Region<V>& region)
{
    Position<V> peak{V(0.0F), V(0.0F)};
    V brightest(-infinity);
    V twoAbove[largestRegion];
    V oneAbove[largestRegion];
    for (int row = 0; row < region.height; ++row) {
        const int first = row * region.width;
        V left = region.data[first] - region.variance[first];
        V middle = region.data[first + 1] - region.variance[first + 1];
        for (int column = 2; column < region.width; ++column) {
            const V right = region.data[first + column] - region.variance[first + column];
            const V triple = left + middle + right;
            if (row >= 2) {
                const V sum = twoAbove[column] + triple;
                const MaskOf<V> brighter = sum > brightest;
                brightest = max(brightest, sum);
                peak.x = select(brighter, V(static_cast<float>(column) - 0.5F), peak.x);
                peak.y = select(brighter, V(static_cast<float>(row) - 0.5F), peak.y);
            }
            twoAbove[column] = row >= 1 ? oneAbove[column] + triple : triple;
            oneAbove[column] = triple;
            left = middle;
            middle = right;
        }
    }
    return peak;
}

template <class V>
WARPFIT_HOST_DEVICE V borderMean(const Region<V>& region)
{
    V sum(0.0F);
    for (int row = 0; row < region.height; ++row) {
        const int step = row == 0 || row == region.height - 1 ? 1 : region.width - 1;
        for (int pixel = row * region.width; pixel < (row + 1) * region.width; pixel += step)
            sum += region.data[pixel] - region.variance[pixel];
    }
    return sum * V(0.5F / static_cast<float>(region.width + region.height - 2));
}

/// Estimates x, y and the photons from the moments under a Gaussian window at `peak`, corrected for the known fraction
/// of a Gaussian spot's photons and offset that the window keeps.
template <class V>
WARPFIT_HOST_DEVICE SmallVector<V, 3> windowedMoments(const Region<V>& region, Position<V> peak, V background,
                                                      float sigma)
{
    const float spotVariance = sigma * sigma + 1.0F / 12;
    constexpr float kept = 2.0F / 3; // for a window of twice the spot's variance
    const auto window = [&](V offset) { return exp(max(offset * offset * V(-0.25F / spotVariance), V(-20.0F))); };
    V across[largestRegion];
    for (int column = 0; column < region.width; ++column)
        across[column] = window(V(static_cast<float>(column) + 0.5F) - peak.x);

    V total(0.0F);
    Position<V> moment{V(0.0F), V(0.0F)};
    for (int row = 0, pixel = 0; row < region.height; ++row) {
        V sum(0.0F);
        V sumX(0.0F);
        V offsetX = V(0.5F) - peak.x;
        for (int column = 0; column < region.width; ++column, ++pixel) {
            const V seen = across[column] * (region.data[pixel] - region.variance[pixel] - background);
            sum += seen;
            sumX = fma(seen, offsetX, sumX);
            offsetX += V(1.0F);
        }
        const V offsetY = V(static_cast<float>(row) + 0.5F) - peak.y;
        const V down = window(offsetY);
        total = fma(down, sum, total);
        moment = {fma(down, sumX, moment.x), fma(down * offsetY, sum, moment.y)};
    }
    total = max(total, V(1.0F));
    const V scale = V(1 / kept) / total;
    return {{peak.x + clamp(moment.x * scale, V(-1.0F), V(1.0F)), peak.y + clamp(moment.y * scale, V(-1.0F), V(1.0F)),
             total * V(1 / kept)}};
}

/// Tries the PSF at a few depths, and sets z and the photons from the one that fits best by least squares.
template <class V>
WARPFIT_HOST_DEVICE void scanDepth(const Region<V>& region, const FitOptions& options,
                                   Parameters<V, PsfModel::Astigmatic>& theta)
{
    constexpr int depths = 7;
    const float reach = abs(options.psf.alongX.focusNm) + options.psf.alongX.depthNm;
    const float lowest = clamp(-reach, options.lower[Shape], options.upper[Shape]);
    const float highest = clamp(reach, options.lower[Shape], options.upper[Shape]);
    const V perPixel(1 / static_cast<float>(region.width * region.height));
    V mean(0.0F);
    for (int pixel = 0; pixel < region.width * region.height; ++pixel)
        mean = fma(region.data[pixel] - region.variance[pixel], perPixel, mean);

    V best(-infinity);
    for (int step = 0; step < depths; ++step) {
        const V z(lowest + (highest - lowest) * (static_cast<float>(step) + 0.5F) / depths);
        const Profile<V> across(region.width, theta[X], widthAt(options.psf.alongX, z));
        const Profile<V> down(region.height, theta[Y], widthAt(options.psf.alongY, z));
        V overlap(0.0F);
        V sum(0.0F);
        V squares(0.0F);
        for (int row = 0, pixel = 0; row < region.height; ++row) {
            for (int column = 0; column < region.width; ++column, ++pixel) {
                const V shape = down.share[row] * across.share[column];
                overlap = fma(shape, region.data[pixel] - region.variance[pixel] - mean, overlap);
                sum += shape;
                squares = fma(shape, shape, squares);
            }
        }
        const V photons = overlap / max(squares - sum * sum * perPixel, V(1e-12F));
        const V explained = photons * abs(overlap);
        const MaskOf<V> better = explained > best;
        best = select(better, explained, best);
        theta[Shape] = select(better, z, theta[Shape]);
        theta[Photons] = select(better, photons, theta[Photons]);
    }
}

template <PsfModel model, class V>
WARPFIT_HOST_DEVICE Parameters<V, model> startOf(const Region<V>& region, Position<V> peak, const FitOptions& options)
{
    auto theta = Parameters<V, model>::filled(V(options.psf.sigma));
    theta[Background] = borderMean(region);
    const SmallVector<V, 3> moments = windowedMoments(region, peak, theta[Background], options.psf.sigma);
    WARPFIT_UNROLL
    for (int i = X; i <= Photons; ++i)
        theta[i] = moments[i];
    if constexpr (model == PsfModel::Astigmatic)
        scanDepth(region, options, theta);
    theta[Background] = max(theta[Background], V(0.1F));
    WARPFIT_UNROLL
    for (int i = 0; i < parametersOf<model>; ++i)
        theta[i] = clamp(theta[i], V(options.lower[i]), V(options.upper[i]));
    return theta;
}

} // namespace warpfit::localize

#pragma once

// Cheap score tests on what a fit leaves over, which say whether a costlier trial is worth making. Each is
// Σ f·(d/m − 1) / √(Σ f²/m) for some function f of the pixel, which is standard normal if the model is right.
//
// With u and v the distances from a molecule in units of its widths and g = exp(−(u² + v²)/2), f = g·(u² + v² − 2)/2
// tests whether it is too wide, and g·(u² − v²)/2 with g·u·v whether it is too long. A Gaussian f at each pixel tests
// for a molecule that was missed.

#include "core/analyses/localize/kernel/joint/psf_types.h"

namespace warpfit::localize {

struct ShapeScores {
    float wider;
    float longer;
    float alongX; ///< this and the next are a unit vector in the direction in which it is too long
    float alongY;
    float significance; ///< of the molecule itself
};

template <class V>
WARPFIT_NOINLINE ShapeScores shapeScores(const Window<V> window, const Molecule& molecule, Widths<float> widths)
{
    using Plane = typename Window<V>::Plane;
    const PixelBox box = boxAround(molecule, 0, 3.5F * widths.y.sigma).within(window.box()); // only its rows count
    const auto bell = [](V at) { return Lanes<V>::expOfModerate(max(V(-0.5F) * at * at, V(-12.0F))); };
    float* const down = window.spare();
    synchronize(V());
    for (int row = 0; row < box.height(); row += Lanes<V>::width) {
        const V v = (Lanes<V>::toFloat(Lanes<V>::sequence(box.top + row)) + V(0.5F - molecule.value[Y])) *
                    V(1 / widths.y.sigma);
        Lanes<V>::store(down + row, v);
        Lanes<V>::store(down + maxWindow + row, bell(v));
    }
    synchronize(V());

    enum Sum : std::uint8_t { Xx, Yy, Xy, Norm, Own, Count };
    auto sums = SmallVector<V, Count>::filled(V(0.0F));
    for (int column = 0; column < window.pitch(); column += Lanes<V>::width) {
        const V u = (window.columns(column) + V(0.5F - molecule.value[X])) * V(1 / widths.x.sigma);
        const V across = bell(u);
        for (int row = 0; row < box.height(); ++row) {
            const int at = (box.top - window.box().top + row) * window.pitch() + column;
            const V v(down[row]);
            const V g = across * V(down[maxWindow + row]);
            const V residual = g * window.load(Plane::Residual, at);
            const V weight = g * g * window.load(Plane::Weight, at);
            sums[Xx] = fma(residual, fma(u, u, V(-1.0F)), sums[Xx]);
            sums[Yy] = fma(residual, fma(v, v, V(-1.0F)), sums[Yy]);
            sums[Xy] = fma(residual, u * v, sums[Xy]);
            sums[Norm] = fma(weight, square(u * v), sums[Norm]);
            sums[Own] += weight;
        }
    }
    const float scale = 1 / sqrt(Lanes<V>::total(sums[Norm]) + 1e-12F);
    const float xx = scale * Lanes<V>::total(sums[Xx]);
    const float yy = scale * Lanes<V>::total(sums[Yy]);
    const float xy = scale * Lanes<V>::total(sums[Xy]);
    const float longer = sqrt(square(0.5F * (xx - yy)) + square(xy)) + 1e-12F;
    const float cosine = clamp(0.5F * (xx - yy) / longer, -1.0F, 1.0F); // of twice the angle
    const float peak = molecule.value[Photons] / (6.2831853F * widths.x.sigma * widths.y.sigma);
    return {0.5F * (xx + yy), longer, sqrt(0.5F + 0.5F * cosine), (xy < 0 ? -1.0F : 1.0F) * sqrt(0.5F - 0.5F * cosine),
            peak * sqrt(Lanes<V>::total(sums[Own]))};
}

/// About how much higher the deviance would be if a flat background took the place of all that was last fitted.
template <class V>
WARPFIT_NOINLINE float gainOverFlat(const Window<V> window, float background)
{
    using Plane = typename Window<V>::Plane;
    V sums[3] = {V(0.0F), V(0.0F), V(0.0F)};
    for (int at = 0; at < window.length(); at += Lanes<V>::width) {
        const V light = window.load(Plane::Model, at) - window.load(Plane::Rest, at) - V(background);
        const V weight = window.load(Plane::Weight, at);
        sums[0] += weight;
        sums[1] = fma(weight, light, sums[1]);
        sums[2] = fma(weight * light, light, sums[2]);
    }
    return Lanes<V>::total(sums[2]) - square(Lanes<V>::total(sums[1])) / (Lanes<V>::total(sums[0]) + 1e-12F);
}

/// About how much lower the deviance would be if each ring of pixels around the molecule had a level of its own, and a
/// slope across it, beyond what chance gives. Defocus and spherical aberration make such light, and coma its slope.
template <class V>
WARPFIT_NOINLINE float gainOfRings(const Window<V> window, const Molecule& molecule, float noise)
{
    using Plane = typename Window<V>::Plane;
    constexpr int mostRings = 14;
    const int rings = minOf(maxOf(window.box().width(), window.box().height()) / 2 + 1, mostRings);
    enum Sum : std::uint8_t { Pixels, Level, AlongX, AlongY, Count };
    auto sums = SmallVector<V, mostRings * Count>::filled(V(0.0F));
    for (int column = 0; column < window.pitch(); column += Lanes<V>::width) {
        const V x = window.columns(column) + V(0.5F - molecule.value[X]);
        for (int row = 0, at = column; row < window.box().height(); ++row, at += window.pitch()) {
            const float below = static_cast<float>(window.box().top + row) + 0.5F - molecule.value[Y];
            const V y(below);
            const V radius = sqrt(fma(x, x, fma(y, y, V(1e-6F))));
            const V model = window.load(Plane::Model, at);
            // This squared is close to the pixel's deviance, even far from the model.
            const V miss = window.load(Plane::Residual, at) * model /
                           sqrt(max(fma(V(2.0F), model, window.load(Plane::Data, at)) * V(1.0F / 3), V(1e-6F)));
            const V parts[Count] = {window.load(Plane::Used, at), miss, miss * x / radius, miss * y / radius};
            for (auto ring = static_cast<int>(abs(below)); ring < rings; ++ring) {
                const V isIn =
                    oneWhere<V>(radius >= V(static_cast<float>(ring)) && radius < V(static_cast<float>(ring + 1)));
                for (int sum = 0; sum < Count; ++sum)
                    sums[ring * Count + sum] = fma(isIn, parts[sum], sums[ring * Count + sum]);
            }
        }
    }
    float gain = 0;
    for (int ring = 0; ring < rings; ++ring) {
        const auto total = [&](Sum sum) { return Lanes<V>::total(sums[ring * Count + sum]); };
        // A ring that the window cuts counts as whole, or a neighbour in a corner would pass for one.
        const float pixels = max(total(Pixels), 3.1415927F * static_cast<float>(2 * ring + 1));
        const float explained = square(total(Level)) + 2 * (square(total(AlongX)) + square(total(AlongY)));
        gain += max(explained - 3 * noise * total(Pixels), 0.0F) / pixels;
    }
    return gain;
}

struct ResidualPeak {
    float score = 0;
    float x = 0;
    float y = 0;
    float photons = 0;
};

/// The pixel at which one more molecule would explain the most. The weights are taken to be even around each pixel.
template <class V>
WARPFIT_NOINLINE ResidualPeak highestResidual(const Window<V> window, float sigma)
{
    using Plane = typename Window<V>::Plane;
    constexpr int maxRadius = 8;
    constexpr int pitch = maxWindow + 2 * maxRadius;
    constexpr int lanes = Lanes<V>::width;
    const int radius = clampOf(static_cast<int>(::roundf(2 * sigma)), 1, maxRadius);
    const int height = window.box().height();
    float taps[maxRadius + 1] = {1};
    float squares = 1;
    const float fall = exp(-0.5F / square(sigma));
    float ratio = fall;
    for (int k = 1; k <= radius; ++k, ratio *= fall * fall) {
        taps[k] = taps[k - 1] * ratio;
        squares += 2 * square(taps[k]);
    }

    float* const blurred = window.spare() + maxWindow; // down the columns, with zeros on each side of a row
    synchronize(V());
    for (int at = -maxWindow; at < height * pitch; at += lanes)
        Lanes<V>::store(blurred + at, V(0.0F));
    synchronize(V());
    for (int row = 0; row < height; ++row) {
        for (int column = 0; column < window.pitch(); column += lanes) {
            V sum(0.0F);
            for (int other = maxOf(row - radius, 0); other < minOf(row + radius + 1, height); ++other) {
                const float tap = taps[other < row ? row - other : other - row];
                sum = fma(V(tap), window.load(Plane::Residual, other * window.pitch() + column), sum);
            }
            Lanes<V>::store(blurred + row * pitch + column, sum);
        }
    }
    synchronize(V());

    V best(0.0F);
    V bestPlace(0.0F);
    V bestLight(0.0F);
    for (int row = 0; row < height; ++row) {
        for (int column = 0; column < window.pitch(); column += lanes) {
            const float* const centre = blurred + row * pitch + column;
            V sum = Lanes<V>::load(centre);
            for (int k = 1; k <= radius; ++k)
                sum = fma(V(taps[k]), Lanes<V>::load(centre - k) + Lanes<V>::load(centre + k), sum);
            const int at = row * window.pitch() + column;
            const V light = sum * window.load(Plane::Model, at) * window.load(Plane::Used, at);
            const MaskOf<V> isBetter = light * abs(sum) > best;
            best = select(isBetter, light * sum, best);
            bestPlace = select(isBetter, Lanes<V>::toFloat(Lanes<V>::sequence(row * maxWindow + column)), bestPlace);
            bestLight = select(isBetter, light, bestLight);
        }
    }
    const float highest = greatestLane(best);
    const float place = greatestLane(select(best >= V(highest), bestPlace, V(-1.0F)));
    const float light = greatestLane(select(best >= V(highest) && bestPlace >= V(place), bestLight, V(0.0F)));
    const int row = static_cast<int>(place) / maxWindow;
    return {sqrt(highest) / squares, static_cast<float>(window.box().left + static_cast<int>(place) % maxWindow) + 0.5F,
            static_cast<float>(window.box().top + row) + 0.5F, light * 6.2831853F * square(sigma / squares)};
}

} // namespace warpfit::localize

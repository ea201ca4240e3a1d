#pragma once

// Finds spots in a frame with a matched filter. In the window around each pixel, the photon counts n are fitted by
// weighted least squares as a flat background plus a multiple of the PSF g. The pixel's score is that amplitude in
// units of its standard error:
//   score = (Σwng − ḡ·Σwn) / √(Σwg² − ḡ·Σwg),   ḡ = Σwg/Σw,   w = 1/(F·(local mean + v)).
// F is the excess noise factor and v the read-noise variance over F, as in likelihood.h. A spot is a 3 × 3 maximum of
// the score above the threshold. The floor of 0.5 on (local mean + v) is a tuning choice that suppresses single photons
// in the dark. The floors of 1e-30 only prevent division by zero.
//
// Every sum is a separable convolution, so the score takes five passes over the frame. Each pass is a function of one
// pixel (or one SIMD vector of pixels along x) that reads only what earlier passes wrote.

#include "core/analyses/localize/kernel/types.h"

namespace warpfit::localize {

/// The side of the squares in which noise is measured. The last in a row or column takes the remainder too.
constexpr int noiseTile = 32;

WARPFIT_HOST_DEVICE int tilesAlong(int pixels)
{
    return pixels < noiseTile ? 1 : pixels / noiseTile;
}

WARPFIT_HOST_DEVICE int tileOf(int pixel, int pixels)
{
    return pixel / noiseTile < tilesAlong(pixels) ? pixel / noiseTile : tilesAlong(pixels) - 1;
}

/// The two tiles whose centres a pixel lies between, along one axis.
struct BetweenTiles {
    int before;
    int after;
    float share; ///< the fraction of the way from `before` to `after`

    WARPFIT_HOST_DEVICE BetweenTiles(int pixel, int pixels)
    {
        const int fromCentre = pixel < noiseTile / 2 ? 0 : pixel - noiseTile / 2;
        const int last = tilesAlong(pixels) - 1;
        before = fromCentre / noiseTile < last ? fromCentre / noiseTile : last;
        after = pixel >= noiseTile / 2 && before < last ? before + 1 : before;
        share = (static_cast<float>(fromCentre % noiseTile) + 0.5F) / noiseTile;
    }
};

struct DetectOptions {
    int radius = 3;                  ///< the filter's window is 2·radius + 1 pixels wide
    int regionSize = 7;              ///< the side of the region that is cut out for fitting
    float shape[largestRegion] = {}; ///< the PSF along either axis, across the window
};

/// Scratch images with a margin of zeros, so that windows need no care at the edges.
struct Planes {
    enum Name : std::uint8_t { Light, Variance, Weight, Weighted, RowW, RowWG, RowWGG, RowN, RowNG, Count };
    static constexpr Name rowTotal = RowW; ///< the row sums are used up before RowW is written
    static constexpr Name score = Variance;
    static constexpr int margin = 16;

    float* values = nullptr; ///< zeroed once; the passes leave the margins alone
    int width = 0;
    int height = 0;

    [[nodiscard]] WARPFIT_HOST_DEVICE std::ptrdiff_t pitch() const
    {
        return (width + margin - 1) / margin * margin + margin;
    }
    [[nodiscard]] WARPFIT_HOST_DEVICE std::size_t length() const
    {
        return static_cast<std::size_t>((Count * (height + margin) + margin + 1) * pitch());
    }
    [[nodiscard]] WARPFIT_HOST_DEVICE float* at(Name plane, int x, int y) const
    {
        return values + (plane * (height + margin) + margin + y) * pitch() + x;
    }
};

struct DetectTask {
    DetectOptions options;
    CameraView camera;
    ImageBatch frames;
    int frame = 0;
    const float* thresholds = nullptr; ///< the score's threshold in each noise tile
    Planes planes;
};

enum class DetectPass : std::uint8_t { Calibrate, SumRows, Weigh, FilterRows, Score };

namespace detail {

/// Pixels beyond the frame, and those that are not finite, get no photons and an infinite variance: no weight.
template <class V>
WARPFIT_HOST_DEVICE void calibrate(const DetectTask& task, int x, int y)
{
    const auto row = [&](const auto* values, std::ptrdiff_t first, float beyond) {
        LaneValues<V> lanes;
        if (x + Lanes<V>::width <= task.frames.width) {
            for (int lane = 0; lane < Lanes<V>::width; ++lane)
                lanes.lane[lane] = values[first + lane];
        } else {
            for (int lane = 0; lane < Lanes<V>::width; ++lane)
                lanes.lane[lane] = x + lane < task.frames.width ? static_cast<float>(values[first + lane]) : beyond;
        }
        return lanes.packed();
    };
    const auto property = [&](const PixelProperty& which) {
        return which.map ? row(which.map, task.camera.mapIndex(x, y), 0) : V(which.constant);
    };
    const std::ptrdiff_t first = task.frames.index(task.frame, x, y);
    const V adu = task.frames.isFloat ? row(static_cast<const float*>(task.frames.pixels), first, NAN)
                                      : row(static_cast<const std::uint16_t*>(task.frames.pixels), first, NAN);
    const V photons = (adu - property(task.camera.offsetAdu)) * property(task.camera.photonsPerAdu);
    const MaskOf<V> usable = isFinite(photons);
    Lanes<V>::store(task.planes.at(Planes::Light, x, y), select(usable, photons, V(0.0F)));
    Lanes<V>::store(task.planes.at(Planes::Variance, x, y),
                    select(usable, property(task.camera.variance), V(infinity)));
}

template <class V>
WARPFIT_HOST_DEVICE V windowSum(const float* centre, std::ptrdiff_t step, int radius)
{
    V sum = Lanes<V>::load(centre);
    WARPFIT_UNROLL
    for (int k = 1; k <= radius; ++k)
        sum += Lanes<V>::load(centre - k * step) + Lanes<V>::load(centre + k * step);
    return sum;
}

/// Weights are 1/(F·(local mean + v)).
template <class V>
WARPFIT_HOST_DEVICE void weigh(const DetectTask& task, int x, int y)
{
    const Planes& planes = task.planes;
    const V radius(static_cast<float>(task.options.radius));
    const auto inside = [&radius](V at, int length) {
        return max(min(at, radius) + min(V(static_cast<float>(length - 1)) - at, radius) + V(1.0F), V(1.0F));
    };
    const V pixels = inside(Lanes<V>::toFloat(Lanes<V>::sequence(x)), planes.width) *
                     inside(V(static_cast<float>(y)), planes.height);
    const V mean = windowSum<V>(planes.at(Planes::rowTotal, x, y), planes.pitch(), task.options.radius) / pixels;
    // In the dark, one stray photon must not count as a spot.
    const V variance = max(max(mean, V(0.0F)) + Lanes<V>::load(planes.at(Planes::Variance, x, y)), V(0.5F));
    const V weight = V(1 / task.camera.excessNoise) / variance;
    Lanes<V>::store(planes.at(Planes::Weight, x, y), weight);
    Lanes<V>::store(planes.at(Planes::Weighted, x, y), weight * Lanes<V>::load(planes.at(Planes::Light, x, y)));
}

/// Σw, Σwg, Σwg², Σwn and Σwng along one axis, with g the PSF and n the photons. They are read from `from`, in that
/// order.
template <class V>
struct WindowSums {
    V sum[5];

    WARPFIT_HOST_DEVICE WindowSums(const float* const (&from)[5], std::ptrdiff_t step, const float* shape, int radius)
    {
        const float middle[5] = {1, shape[radius], square(shape[radius]), 1, shape[radius]};
        WARPFIT_UNROLL
        for (int i = 0; i < 5; ++i)
            sum[i] = Lanes<V>::load(from[i]) * V(middle[i]);
        WARPFIT_UNROLL
        for (int k = 1; k <= radius; ++k) { // the PSF is symmetric
            const auto pair = [&](int i) {
                return Lanes<V>::load(from[i] - k * step) + Lanes<V>::load(from[i] + k * step);
            };
            const float g = shape[radius + k];
            sum[0] += pair(0);
            sum[1] = fma(pair(1), V(g), sum[1]);
            sum[2] = fma(pair(2), V(g * g), sum[2]);
            sum[3] += pair(3);
            sum[4] = fma(pair(4), V(g), sum[4]);
        }
    }
};

template <class V>
WARPFIT_HOST_DEVICE void filterRows(const DetectTask& task, int x, int y)
{
    const float* weight = task.planes.at(Planes::Weight, x, y);
    const float* weighted = task.planes.at(Planes::Weighted, x, y);
    const WindowSums<V> sums({weight, weight, weight, weighted, weighted}, 1, task.options.shape, task.options.radius);
    WARPFIT_UNROLL
    for (int i = 0; i < 5; ++i)
        Lanes<V>::store(task.planes.at(static_cast<Planes::Name>(Planes::RowW + i), x, y), sums.sum[i]);
}

template <class V>
WARPFIT_HOST_DEVICE void score(const DetectTask& task, int x, int y)
{
    const auto at = [&](Planes::Name plane) { return task.planes.at(plane, x, y); };
    const WindowSums<V> sums(
        {at(Planes::RowW), at(Planes::RowWG), at(Planes::RowWGG), at(Planes::RowN), at(Planes::RowNG)},
        task.planes.pitch(), task.options.shape, task.options.radius);
    const V meanShape = sums.sum[1] / max(sums.sum[0], V(1e-30F));
    const V information = max(sums.sum[2] - meanShape * sums.sum[1], V(1e-30F));
    Lanes<V>::store(at(Planes::score), (sums.sum[4] - meanShape * sums.sum[3]) / sqrt(information));
}

} // namespace detail

template <DetectPass pass, class V>
WARPFIT_HOST_DEVICE void runDetectPass(const DetectTask& task, int x, int y)
{
    if constexpr (pass == DetectPass::Calibrate) {
        detail::calibrate<V>(task, x, y);
    } else if constexpr (pass == DetectPass::SumRows) {
        Lanes<V>::store(task.planes.at(Planes::rowTotal, x, y),
                        detail::windowSum<V>(task.planes.at(Planes::Light, x, y), 1, task.options.radius));
    } else if constexpr (pass == DetectPass::Weigh) {
        detail::weigh<V>(task, x, y);
    } else if constexpr (pass == DetectPass::FilterRows) {
        detail::filterRows<V>(task, x, y);
    } else {
        detail::score<V>(task, x, y);
    }
}

/// Calls `visit.template operator()<pass>()` for each pass in turn.
template <class Visit>
void forEachDetectPass(const Visit& visit)
{
    visit.template operator()<DetectPass::Calibrate>();
    visit.template operator()<DetectPass::SumRows>();
    visit.template operator()<DetectPass::Weigh>();
    visit.template operator()<DetectPass::FilterRows>();
    visit.template operator()<DetectPass::Score>();
}

/// The most spots that a frame can have, given that two local maxima are never adjacent.
WARPFIT_HOST_DEVICE std::size_t maxSpots(int width, int height)
{
    return static_cast<std::size_t>((width + 1) / 2) * static_cast<std::size_t>((height + 1) / 2);
}

/// Runs after the passes, and calls `found(site)` for each 3 × 3 maximum of the score that is above the threshold. The
/// squared threshold is interpolated bilinearly between the tiles' centres. Near an edge the region is shifted inward.
template <class V, class Found>
WARPFIT_HOST_DEVICE void findSpots(const DetectTask& task, int firstX, int y, Found found)
{
    const int width = task.planes.width;
    const int height = task.planes.height;
    const BetweenTiles across(firstX, width); // all lanes lie between the same two tiles
    const BetweenTiles down(y, height);
    const auto squaredAt = [&](int column) {
        const float above = square(task.thresholds[down.before * tilesAlong(width) + column]);
        return above + down.share * (square(task.thresholds[down.after * tilesAlong(width) + column]) - above);
    };
    const V scores = Lanes<V>::load(task.planes.at(Planes::score, firstX, y));
    const float left = squaredAt(across.before);
    const float right = squaredAt(across.after);
    if (!any(scores * abs(scores) > V(left < right ? left : right)))
        return;
    const int size = task.options.regionSize;
    const auto corner = [size](int peak, int length) {
        const int first = peak < size / 2 ? 0 : peak - size / 2;
        return first > length - size ? length - size : first;
    };
    for (int x = firstX; x < firstX + Lanes<V>::width && x < width; ++x) {
        const float score = *task.planes.at(Planes::score, x, y);
        bool isSpot = score > 0 && score * score > left + BetweenTiles(x, width).share * (right - left);
        for (int neighbour = 0; neighbour < 9 && isSpot; ++neighbour) {
            const int otherX = x + neighbour % 3 - 1;
            const float other = otherX < width ? *task.planes.at(Planes::score, otherX, y + neighbour / 3 - 1) : 0;
            isSpot = neighbour < 4 ? score > other : score >= other; // the first of equals wins
        }
        if (isSpot)
            found(Site{task.frame, corner(x, width), corner(y, height), static_cast<std::int16_t>(x),
                       static_cast<std::int16_t>(y)});
    }
}

} // namespace warpfit::localize

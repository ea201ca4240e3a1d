#pragma once

// The arithmetic of a pass over a curve, for both devices. Functions that take a lane type give the values from index i
// on. With gaps hᵢ = xᵢ₊₁ − xᵢ and secant slopes δᵢ = (yᵢ₊₁ − yᵢ)/hᵢ, the operations are
//       convolution         yᵢ + Σ wₖ·(yᵢ₋ₖ + yᵢ₊ₖ − 2yᵢ) over k ≥ 1, for symmetric weights that sum to 1
//       first derivative    (δᵢ·hᵢ₋₁ + δᵢ₋₁·hᵢ)/(hᵢ₋₁ + hᵢ), or one secant slope if it is one-sided or at an end
//       second derivative   2(δᵢ − δᵢ₋₁)/(hᵢ₋₁ + hᵢ), with the neighbour's value at an end
//       integral            the trapezoid rule, with y interpolated linearly at the limits
//       baseline            a Chebyshev series in x scaled to [−1, 1], summed by Clenshaw's recurrence
//       median              bisection on the ordered bit patterns of doubles, which needs no sorting
//
// On an uneven x, a local polynomial takes the convolution's place (local_polynomial.h).
// Both derivatives are those of the parabola through three neighbouring points. filters.cpp computes the weights.
// Reductions (extremes, moments, integrals and Chebyshev sums) are taken over fixed tiles of points, which the host
// combines in order, so they do not depend on how a curve is divided among threads.

#include "core/signal/kernel/local_polynomial.h"
#include "core/solvers/random_stream.h"

#include <cstring>

namespace warpfit::dsp {

WARPFIT_HOST_DEVICE bool isInRegions(const Operation& operation, double x)
{
    bool inside = operation.regionCount == 0;
    for (int k = 0; k < operation.regionCount; ++k)
        inside = inside || (x >= operation.regions[2 * k] && x <= operation.regions[2 * k + 1]);
    return inside;
}

/// A segment's x or y at an index that may be beyond the curve's ends, by any number of its lengths.
WARPFIT_HOST_DEVICE double extended(const Segment& segment, const double* values, Edges edges, std::int64_t i)
{
    const std::int64_t origin = segment.origin;
    const std::int64_t last = segment.total - 1;
    const auto at = [&](std::int64_t point) { return values[point - origin]; };
    const std::int64_t point = origin + i;
    if (point >= 0 && point <= last)
        return values[i];
    const bool isBefore = point < 0;
    const auto inward = [&](std::int64_t steps) { return at(isBefore ? steps : last - steps); };
    const std::int64_t beyond = isBefore ? -point : point - last;
    if (edges == Edges::Nearest || last == 0)
        return inward(0);
    if (edges == Edges::Reflect) {
        const std::int64_t steps = (beyond - 1) % (2 * last + 2);
        return inward(steps <= last ? steps : 2 * last + 1 - steps);
    }
    if (beyond <= last)
        return 2 * inward(0) - inward(beyond);
    const std::int64_t periods = (beyond + last) / (2 * last); // each period adds an offset to the values
    const std::int64_t rest = beyond - periods * 2 * last;
    return (rest > 0 ? 2 * inward(0) - inward(rest) : inward(-rest)) +
           2 * static_cast<double>(periods) * (inward(0) - inward(last));
}

/// Convolves `count` lane values at once, so that the processor can overlap their sums. Summing differences from the
/// centre point leaves a constant signal exactly unchanged.
template <class V, int count, class Load>
WARPFIT_HOST_DEVICE void convolve(const Operation& operation, const Load& load, V* sums)
{
    using L = Lanes<V>;
    V twice[count];
    for (int j = 0; j < count; ++j) {
        sums[j] = load(j * L::width);
        twice[j] = sums[j] + sums[j];
    }
    for (int k = operation.radius; k > 0; --k) {
        const V weight(operation.numbers[k]);
        for (int j = 0; j < count; ++j)
            sums[j] = fma(weight, load(j * L::width - k) + load(j * L::width + k) - twice[j], sums[j]);
    }
}

WARPFIT_HOST_DEVICE double polynomialEnd(const Operation& operation, const Window& window, int i)
{
    const int width = 2 * operation.radius + 1;
    const int terms = operation.order + 1;
    const Segment& segment = window.segment;
    const auto first =
        static_cast<int>((segment.origin + i < operation.radius ? 0 : segment.total - width) - segment.origin);
    const double* basis = operation.numbers + operation.radius + 1;
    double sum = window.y[i];
    for (int k = 0; k < terms; ++k) {
        double coefficient = 0;
        for (int j = 0; j < width; ++j)
            coefficient += basis[j * terms + k] * (window.y[first + j] - window.y[i]);
        sum += coefficient * basis[(i - first) * terms + k];
    }
    return sum;
}

/// The double that has as many others between it and `low` as between it and `high`, or one fewer.
WARPFIT_HOST_DEVICE double halfwayInOrder(double low, double high)
{
    // A negative double's bits count the wrong way. Mirroring them is its own inverse.
    const auto mirrored = [](std::int64_t bits) { return bits < 0 ? INT64_MIN - bits : bits; };
    std::int64_t ends[2];
    ::memcpy(&ends[0], &low, sizeof low);
    ::memcpy(&ends[1], &high, sizeof high);
    const std::int64_t first = mirrored(ends[0]);
    const std::uint64_t distance = static_cast<std::uint64_t>(mirrored(ends[1])) - static_cast<std::uint64_t>(first);
    const std::int64_t middle = mirrored(first + static_cast<std::int64_t>(distance / 2));
    ::memcpy(&low, &middle, sizeof low);
    return low;
}

/// The most passes that `medianAt` makes over a window: one for its range, and one for each bit of a double.
constexpr int maxMedianPasses = 65;

/// The median of the window around index i, found by bisecting the range of its values, which needs no memory.
WARPFIT_HOST_DEVICE double medianAt(const Operation& operation, const Window& window, int i)
{
    const auto forEachValue = [&](const auto& visit) {
        for (int k = i - operation.radius; k <= i + operation.radius; ++k)
            visit(extended(window.segment, window.y, operation.edges, k));
    };
    double low = window.y[i];
    double high = low;
    forEachValue([&](double value) {
        low = value < low ? value : low;
        high = value > high ? value : high;
    });
    while (low < high) {
        const double cut = halfwayInOrder(low, high);
        int through = 0;
        double justBelow = low;
        double justAbove = high;
        forEachValue([&](double value) {
            through += value <= cut ? 1 : 0;
            justBelow = value <= cut && value > justBelow ? value : justBelow;
            justAbove = value > cut && value < justAbove ? value : justAbove;
        });
        low = through > operation.radius ? low : justAbove;
        high = through > operation.radius ? justBelow : high;
    }
    return low + 0.0;
}

/// The step in x from index i to the next.
template <class V>
WARPFIT_HOST_DEVICE V gapAt(const Window& window, int i)
{
    using L = Lanes<V>;
    return window.segment.step != 0 ? V(window.segment.step) : L::load(window.x + i + 1) - L::load(window.x + i);
}

template <class V>
WARPFIT_HOST_DEVICE V chordAt(const Window& window, int i)
{
    using L = Lanes<V>;
    return (L::load(window.y + i + 1) - L::load(window.y + i)) / gapAt<V>(window, i);
}

/// The first derivative at index i of the parabola through that point and its two neighbours.
template <class V>
WARPFIT_HOST_DEVICE V slopeAt(const Window& window, int i)
{
    const V before = gapAt<V>(window, i - 1);
    const V after = gapAt<V>(window, i);
    return (chordAt<V>(window, i) * before + chordAt<V>(window, i - 1) * after) / (before + after);
}

/// The central difference on an even grid, where `factor` is 1 / (2·step).
template <class V>
WARPFIT_HOST_DEVICE V evenSlopeAt(const double* y, V factor)
{
    return (Lanes<V>::load(y + 1) - Lanes<V>::load(y - 1)) * factor;
}

template <class V>
WARPFIT_HOST_DEVICE V curvatureAt(const Window& window, int i)
{
    return V(2.0) * (chordAt<V>(window, i) - chordAt<V>(window, i - 1)) /
           (gapAt<V>(window, i - 1) + gapAt<V>(window, i));
}

template <class V>
struct Rescaling {
    V origin, factor, offset, low, high;

    WARPFIT_HOST_DEVICE explicit Rescaling(const double* own)
        : origin(own[0]), factor(own[1]), offset(own[2]), low(own[3]), high(own[4])
    {
    }

    WARPFIT_HOST_DEVICE V operator()(V y) const { return min(high, max(low, (y - origin) * factor + offset)); }
};

/// The baseline's Chebyshev series at index i, by Clenshaw's recurrence.
template <class V>
WARPFIT_HOST_DEVICE V chebyshevAt(const Operation& operation, const Window& window, int i)
{
    const V t = (Lanes<V>::load(window.x + i) - V(window.own[0])) * V(window.own[1]);
    V later(0.0);
    V last(0.0);
    for (int k = operation.order; k > 0; --k) {
        const V term = V(window.own[2 + k]) + (t + t) * last - later;
        later = last;
        last = term;
    }
    return V(window.own[2]) + t * last - later;
}

WARPFIT_HOST_DEVICE double perturbed(const Window& window, int i)
{
    double score = 0;
    RandomStream(window.seed, window.segment.curve, window.segment.draw, window.segment.origin + i)
        .fillNormal(&score, 1);
    return window.y[i] + window.sigma[i] * score;
}

/// Computes one point of any action up to Perturb, except Accumulate. Unlike the SIMD routines, it also works within
/// `radius` of a curve's ends.
WARPFIT_HOST_DEVICE double valueAt(const Operation& operation, const Window& window, int i)
{
    const std::int64_t before = window.segment.origin + i;
    const std::int64_t after = window.segment.total - 1 - before;
    switch (operation.action) {
    case Action::Convolve: {
        if (window.segment.isUneven) {
            return localFit<double>(
                operation, windowStart(operation, before, after),
                [&](int k) { return extended(window.segment, window.x, Edges::Odd, i + k); },
                [&](int k) { return extended(window.segment, window.y, operation.edges, i + k); });
        }
        if (operation.edges == Edges::Polynomial && (before < operation.radius || after < operation.radius))
            return polynomialEnd(operation, window, i);
        double sum = 0;
        convolve<double, 1>(
            operation, [&](int k) { return extended(window.segment, window.y, operation.edges, i + k); }, &sum);
        return sum;
    }
    case Action::Median:
        return medianAt(operation, window, i);
    case Action::Slope:
        if (before == 0 || after == 0 || operation.order != 0)
            return chordAt<double>(window, after == 0 || (before > 0 && operation.order < 0) ? i - 1 : i);
        return window.segment.step != 0 ? evenSlopeAt(window.y + i, 0.5 / window.segment.step)
                                        : slopeAt<double>(window, i);
    case Action::Curvature:
        return curvatureAt<double>(window, before == 0 ? i + 1 : (after == 0 ? i - 1 : i));
    case Action::Rescale:
        return Rescaling<double>(window.own)(window.y[i]);
    case Action::Subtract:
        return window.y[i] - chebyshevAt<double>(operation, window, i);
    default:
        return perturbed(window, i);
    }
}

/// The area between index i − 1 and i, and between two limits of x.
WARPFIT_HOST_DEVICE double trapezoidAt(const Window& window, int i, double low, double high)
{
    if (window.segment.origin + i == 0)
        return 0;
    const double* x = window.x + i - 1;
    const double* y = window.y + i - 1;
    const double from = clamp(x[0], low, high);
    const double to = clamp(x[1], low, high);
    if (from == x[0] && to == x[1])
        return 0.5 * (y[0] + y[1]) * gapAt<double>(window, i - 1);
    return from == to ? 0 : (y[0] + (y[1] - y[0]) * ((from - x[0]) + (to - x[0])) / (2 * (x[1] - x[0]))) * (to - from);
}

/// Writes the cumulative integral from index i to the end of its tile, or to `to`. Returns the index at which it
/// stopped.
WARPFIT_HOST_DEVICE int accumulateTile(const Window& window, int i, int to, double* out)
{
    const std::int64_t origin = window.segment.origin;
    const std::int64_t tile = (origin + i) / tilePoints;
    const auto first = static_cast<int>(tile * tilePoints - origin);
    double sum = 0;
    int k = first;
    for (; k < to && k < first + tilePoints; ++k) {
        sum += trapezoidAt(window, k, -unbounded, unbounded);
        if (k >= i)
            out[k] = window.own[tile - origin / tilePoints] + sum;
    }
    return k;
}

WARPFIT_HOST_DEVICE void projectTile(const Operation& operation, const Window& window, int from, int to, double* sums)
{
    const int squares = 2 * operation.order + 1;
    for (int k = 0; k < squares + operation.order + 1; ++k)
        sums[k] = 0;
    for (int i = from; i < to; ++i) {
        const std::int64_t point = window.segment.origin + i;
        const bool isAtEnd =
            operation.endPoints > 0 ? point < operation.endPoints : point >= window.segment.total + operation.endPoints;
        if (!(operation.endPoints == 0 ? isInRegions(operation, window.x[i]) : isAtEnd))
            continue;
        const double t = (window.x[i] - window.own[0]) * window.own[1];
        double term = 1;
        double last = t;
        for (int k = 0; k < squares; ++k) {
            sums[k] += term;
            if (k <= operation.order)
                sums[squares + k] += term * window.y[i];
            const double next = 2 * t * term - last;
            last = term;
            term = next;
        }
    }
}

template <class V>
WARPFIT_HOST_DEVICE void findExtremes(const double* y, int count, double* values)
{
    using L = Lanes<V>;
    V low[2] = {V(y[0]), V(y[0])};
    V high[2] = {low[0], low[0]};
    V flaws[2] = {V(0.0), V(0.0)};
    int i = 0;
    for (; i + 2 * L::width <= count; i += 2 * L::width) {
        for (int j = 0; j < 2; ++j) {
            const V value = L::load(y + i + j * L::width);
            low[j] = min(value, low[j]);
            high[j] = max(value, high[j]);
            flaws[j] = fma(value, V(0.0), flaws[j]);
        }
    }
    double lanes[2][L::width];
    L::store(lanes[0], min(low[0], low[1]));
    L::store(lanes[1], max(high[0], high[1]));
    values[0] = values[1] = y[0];
    values[2] = L::total(flaws[0] + flaws[1]);
    for (int lane = 0; lane < L::width; ++lane) {
        values[0] = min(lanes[0][lane], values[0]);
        values[1] = max(lanes[1][lane], values[1]);
    }
    for (; i < count; ++i) {
        values[0] = min(y[i], values[0]);
        values[1] = max(y[i], values[1]);
        values[2] += 0 * y[i];
    }
}

/// Writes the `tileValues` of a segment's tile number `tile`.
template <class V>
WARPFIT_HOST_DEVICE void reduceTile(const Operation& operation, const Window& window, int tile, double* values)
{
    const int from = window.segment.first + tile * tilePoints;
    const int to = window.segment.to(0) - from > tilePoints ? from + tilePoints : window.segment.to(0);
    findExtremes<V>(window.y + from, to - from, values);
    double* sums = values + extremeValues;
    double sum = 0;
    if (operation.action == Action::Moments) {
        for (int i = from; i < to; ++i)
            sum += window.y[i] - window.y[from];
        const double mean = sums[0] = window.y[from] + sum / (to - from);
        sum = 0;
        for (int i = from; i < to; ++i)
            sum += square(window.y[i] - mean);
        sums[1] = sum;
    } else if (operation.action == Action::Trapezoid) {
        for (int i = from; i < to; ++i)
            sum += trapezoidAt(window, i, operation.numbers[0], operation.numbers[1]);
        sums[0] = sum;
    } else if (operation.action == Action::Project) {
        projectTile(operation, window, from, to, sums);
    }
}

} // namespace warpfit::dsp

// Compiled once for each instruction set.
//
// It applies the operations of pass.h to several neighbouring points at once, and uses the scalar `valueAt` near a
// curve's ends. The running median keeps its window sorted: at each step, binary search finds the outgoing value, and
// the incoming value is inserted from that place.

#include "core/signal/kernel/simd_routines.h"

#include "core/math/simd_lanes.h"
#include "core/signal/kernel/pass.h"

namespace warpfit::dsp::WARPFIT_SIMD_SET {
namespace {

using V = warpfit::WARPFIT_SIMD_SET::Doubles;
using L = Lanes<V>;

/// The running median. It keeps the window's values sorted as the window slides.
void slideMedian(const Operation& operation, const Window& window, int from, int to, double* out, double* sorted)
{
    const int radius = operation.radius;
    const auto at = [&](int i) { return extended(window.segment, window.y, operation.edges, i); };
    const auto placeOf = [sorted](double value, int count) {
        int low = 0;
        for (; count > 1; count -= count / 2)
            low += sorted[low + count / 2] <= value ? count / 2 : 0;
        return low;
    };
    const auto settle = [sorted](int hole, double value, int count) {
        for (; hole > 0 && sorted[hole - 1] > value; --hole)
            sorted[hole] = sorted[hole - 1];
        for (; hole + 1 < count && sorted[hole + 1] < value; ++hole)
            sorted[hole] = sorted[hole + 1];
        sorted[hole] = value;
    };
    for (int k = 0; k <= 2 * radius; ++k)
        settle(k, at(from - radius + k), k + 1);
    for (int i = from; i < to; ++i) {
        out[i] = sorted[radius] + 0.0; // of equal zeros, either could be in the middle
        if (i + 1 < to)
            settle(placeOf(at(i - radius), 2 * radius + 1), at(i + radius + 1), 2 * radius + 1);
    }
}

/// Applies an operation to points whose windows lie within the curve. It may write beyond `to`.
void applyInside(const Operation& operation, const Window& window, int from, int to, double* out)
{
    const auto each = [&](const auto& lanesAt) {
        for (int i = from; i < to; i += L::width)
            L::store(out + i, lanesAt(i));
    };
    const double* y = window.y;
    if (operation.action == Action::Convolve && window.segment.isUneven) {
        each([&](int i) {
            return localFit<V>(
                operation, -operation.radius, [&](int k) { return L::load(window.x + i + k); },
                [&](int k) { return L::load(y + i + k); });
        });
    } else if (operation.action == Action::Convolve) {
        constexpr int atOnce = 4;
        for (int i = from; i < to; i += atOnce * L::width) {
            V sums[atOnce];
            convolve<V, atOnce>(
                operation, [&](int k) { return L::load(y + i + k); }, sums);
            for (int j = 0; j < atOnce; ++j)
                L::store(out + i + j * L::width, sums[j]);
        }
    } else if (operation.action == Action::Rescale) {
        each([y, rescaled = Rescaling<V>(window.own)](int i) { return rescaled(L::load(y + i)); });
    } else if (operation.action == Action::Subtract) {
        each([&](int i) { return L::load(y + i) - chebyshevAt<V>(operation, window, i); });
    } else if (operation.action == Action::Curvature) {
        each([&](int i) { return curvatureAt<V>(window, i); });
    } else if (operation.order != 0) {
        each([&](int i) { return chordAt<V>(window, operation.order < 0 ? i - 1 : i); });
    } else if (window.segment.step != 0) {
        each([y, factor = V(0.5 / window.segment.step)](int i) { return evenSlopeAt(y + i, factor); });
    } else {
        each([&](int i) { return slopeAt<V>(window, i); });
    }
}

[[gnu::flatten]] void apply(const Operation& operation, const Window& window, int from, int to, double* out,
                            double* scratch)
{
    const Segment& segment = window.segment;
    const auto nearest = [](std::int64_t index, int low, int high) {
        return static_cast<int>(index < low ? low : (index > high ? high : index));
    };
    if (operation.action == Action::Median) {
        slideMedian(operation, window, from, to, out, scratch);
    } else if (operation.action == Action::Accumulate) {
        for (int i = from; i < to;)
            i = accumulateTile(window, i, to, out);
    } else {
        const int inside =
            operation.action == Action::Perturb ? to : nearest(operation.radius - segment.origin, from, to);
        const int beyond = nearest(segment.total - operation.radius - segment.origin, inside, to);
        applyInside(operation, window, inside, beyond, out);
        for (int i = from < inside ? from : beyond; i < to; i = i + 1 == inside ? beyond : i + 1)
            out[i] = valueAt(operation, window, i);
    }
}

[[gnu::flatten]] void reduce(const Operation& operation, const Window& window, double* tiles)
{
    for (int tile = 0; tile < window.segment.tiles(); ++tile)
        reduceTile<V>(operation, window, tile, tiles + tile * operation.tileValues());
}

template <class From, class To>
void convert(const From* from, int count, To* to)
{
    for (int i = 0; i < count; ++i)
        to[i] = static_cast<To>(from[i]);
}

} // namespace

const PassRoutines passRoutines{apply, reduce, convert<float, double>, convert<double, float>};

} // namespace warpfit::dsp::WARPFIT_SIMD_SET

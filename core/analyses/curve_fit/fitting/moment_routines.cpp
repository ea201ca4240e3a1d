// Compiled once for each instruction set.

#include "core/analyses/curve_fit/fitting/moment_routines.h"

#include "core/math/simd_lanes.h"

namespace warpfit::curve_fit::WARPFIT_SIMD_SET {
namespace {

using warpfit::WARPFIT_SIMD_SET::Doubles;
using L = Lanes<Doubles>;

/// The lanes of `values`, which start at point number `first`, with 0 from point number `count` on.
Doubles before(std::int64_t count, std::int64_t first, Doubles values)
{
    return first + L::width <= count ? values
                                     : select(L::numbers() < static_cast<double>(count - first), values, Doubles(0.0));
}

[[gnu::flatten]] MissMoments ofMisses(const double* misses, const double* fitted, std::int64_t count)
{
    Doubles squares(0.0);
    Doubles neighbours(0.0);
    Doubles sum(0.0);
    for (std::int64_t i = 0; i < count; i += L::width) {
        squares += before(count, i, square(L::load(misses + i)));
        neighbours += before(count - 1, i, L::load(misses + i) * L::load(misses + i + 1));
        sum += before(count, i, L::load(fitted + i));
    }
    const double precision = static_cast<double>(count) / L::total(squares);
    const double mean = L::total(sum) / static_cast<double>(count);
    Doubles levels(0.0);
    Doubles excesses(0.0);
    Doubles together(0.0);
    for (std::int64_t i = 0; i < count; i += L::width) {
        const Doubles level = before(count, i, L::load(fitted + i) - mean);
        const Doubles excess = before(count, i, square(L::load(misses + i)) * precision - 1.0);
        levels += square(level);
        excesses += square(excess);
        together += excess * level;
    }
    return {L::total(squares), L::total(neighbours), L::total(levels), L::total(excesses), L::total(together)};
}

[[gnu::flatten]] LineMoments ofLine(const double* x, const double* y, const double* sigma, std::int64_t count)
{
    const auto weightAt = [sigma](std::int64_t i) { return sigma ? 1.0 / square(L::load(sigma + i)) : Doubles(1.0); };
    Doubles weights(0.0);
    Doubles sumOfX(0.0);
    Doubles sumOfY(0.0);
    for (std::int64_t i = 0; i < count; i += L::width) {
        const Doubles weight = weightAt(i);
        weights += before(count, i, weight);
        sumOfX += before(count, i, weight * L::load(x + i));
        sumOfY += before(count, i, weight * L::load(y + i));
    }
    const double meanOfX = L::total(sumOfX) / L::total(weights);
    const double meanOfY = L::total(sumOfY) / L::total(weights);
    Doubles xx(0.0);
    Doubles xy(0.0);
    Doubles yy(0.0);
    for (std::int64_t i = 0; i < count; i += L::width) {
        const Doubles weight = weightAt(i);
        const Doubles dx = L::load(x + i) - meanOfX;
        const Doubles dy = L::load(y + i) - meanOfY;
        xx += before(count, i, weight * dx * dx);
        xy += before(count, i, weight * dx * dy);
        yy += before(count, i, weight * dy * dy);
    }
    return {L::total(xx), L::total(xy), L::total(yy)};
}

} // namespace

const MomentRoutines momentRoutines{ofMisses, ofLine};

} // namespace warpfit::curve_fit::WARPFIT_SIMD_SET

#pragma once

#include "core/engine/simd.h"

namespace warpfit::curve_fit {

/// Sums over a curve's misses m, with l the fitted value less its mean, and e the square of m over its mean, less 1.
struct MissMoments {
    double squares;    ///< Σm²
    double neighbours; ///< Σm·m′, where m′ is the next miss
    double levels;     ///< Σl²
    double excesses;   ///< Σe²
    double together;   ///< Σe·l
};

/// Weighted sums of products of x and y about their means.
struct LineMoments {
    double xx;
    double xy;
    double yy;
};

/// The arrays must be padded as a tape's are, and the misses readable one number further.
struct MomentRoutines {
    MissMoments (*ofMisses)(const double* misses, const double* fitted, std::int64_t count);
    /// The weights are 1/sigma², or 1 if `sigma` is null.
    LineMoments (*ofLine)(const double* x, const double* y, const double* sigma, std::int64_t count);
};

WARPFIT_DECLARE_FOR_EACH_SIMD_SET(MomentRoutines, momentRoutines)

} // namespace warpfit::curve_fit

#pragma once

#include "core/analyses/xpcs/kernel/pass.h"
#include "core/engine/simd.h"

namespace warpfit::xpcs {

/// The kernels on one instruction set's lanes. Each writes `sumCount` sums.
struct MapRoutines {
    void (*sumBand)(const Pass& pass, const Band& band, const double* tables, const void* values, double* sums);
    /// Sums over a list of pairs of frames. `differences` has a row of `count` values for each frame table up to
    /// `Spread`, and `count` is a multiple of `widestLanes`.
    void (*sumPairs)(const Pass& pass, const MapTerms& map, const double* differences, const double* values, int count,
                     double* sums);
};

WARPFIT_DECLARE_FOR_EACH_SIMD_SET(MapRoutines, mapRoutines)

} // namespace warpfit::xpcs

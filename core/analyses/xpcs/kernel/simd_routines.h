#pragma once

#include "core/analyses/xpcs/kernel/correlation.h"
#include "core/analyses/xpcs/kernel/pass.h"
#include "core/engine/simd.h"

namespace warpfit::xpcs {

/// The kernels on one instruction set's lanes. The first two write `sumCount` sums.
struct MapRoutines {
    void (*sumBand)(const Pass& pass, const Band& band, const double* tables, const void* values, double* sums);
    /// Sums over a list of pairs of frames. `differences` has a row of `count` values for each frame table up to
    /// `Spread`, and `count` is a multiple of `widestLanes`.
    void (*sumPairs)(const Pass& pass, const MapTerms& map, const double* differences, const double* values, int count,
                     double* sums);
    /// Turns the values of one row of a map into residuals. At each that is not NaN it adds 1, the shape and its slopes
    /// to the same column of `sums`, which has a table for each. `tables` are the frames' and then this map's.
    void (*addJacobian)(const Pass& pass, const MapTerms& map, const double* tables, int row, double* values,
                        double* sums);
};

/// The photons of some frames in one tile.
struct PhotonLists {
    Photon* photons; ///< with room for every pixel of every frame
    int* firsts;     ///< where each frame's begin, and where the last one's end
};

/// The correlators, a tile at a time. `samples` are floats or 16-bit counts.
struct CorrelationRoutines {
    void (*advance)(const void* samples, bool isFloat, int frames, std::int64_t before, int levels, float* state);
    /// `scales` has a row of `statics` for each frame.
    void (*list)(const void* samples, bool isFloat, int frames, const int* staticOf, const float* scales, int statics,
                 PhotonLists lists);
    /// Adds the tile's products to the patch's values. `panel` is scratch for a strip's width of values for each pixel.
    void (*multiply)(const Patch& patch, PhotonLists rows, PhotonLists columns, float* panel, float* values);
};

WARPFIT_DECLARE_FOR_EACH_SIMD_SET(MapRoutines, mapRoutines)
WARPFIT_DECLARE_FOR_EACH_SIMD_SET(CorrelationRoutines, correlationRoutines)

} // namespace warpfit::xpcs

#pragma once

#include "core/engine/simd.h"
#include "core/formula/tape_view.h"

namespace warpfit::formula {

/// The points in a tile on the CPU. Scratch memory is `scratchLength(cpuTilePoints / pointsPadding)` LaneStorages.
constexpr int cpuTilePoints = 256;

/// The interpreter on one instruction set's lanes.
struct TapeRoutines {
    void (*evaluate)(const TapeView&, const double* parameters, const Points&, double* const* outputs, LaneStorage*);
    void (*sumProducts)(const TapeView&, const double* parameters, const Points&, int rows, double* sums, LaneStorage*);
};

WARPFIT_DECLARE_FOR_EACH_SIMD_SET(TapeRoutines, tapeRoutines)

} // namespace warpfit::formula

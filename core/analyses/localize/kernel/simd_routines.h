#pragma once

#include "core/analyses/localize/kernel/detection.h"
#include "core/engine/simd.h"

namespace warpfit::localize {

/// The spot kernels on one instruction set's lanes.
struct SpotRoutines {
    /// `scratch` has `task.scratchLength()` elements.
    void (*fit)(const FitTask& task, LaneStorage* scratch);
    /// Returns how many sites it wrote, row by row. `sites` has room for `maxSpots`.
    std::size_t (*detect)(const DetectTask& task, Site* sites);
};

WARPFIT_DECLARE_FOR_EACH_SIMD_SET(SpotRoutines, spotRoutines)

} // namespace warpfit::localize

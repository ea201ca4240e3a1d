#pragma once

#include "core/analyses/power/kernel/task.h"
#include "core/engine/simd.h"

namespace warpfit::power {

/// The trial kernels on one instruction set's lanes.
struct TrialRoutines {
    /// `scratch` has `task.scratch.length` elements.
    void (*run)(const TrialTask& task, const TrialArrays& arrays, LaneStorage* scratch);
};

WARPFIT_DECLARE_FOR_EACH_SIMD_SET(TrialRoutines, trialRoutines)

} // namespace warpfit::power

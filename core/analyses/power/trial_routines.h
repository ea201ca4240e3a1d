#pragma once

#include "core/analyses/power/trial_types.h"
#include "core/engine/simd.h"

namespace warpfit::power {

/// The trial kernels on one instruction set's lanes.
struct TrialRoutines {
    /// `scratch` has `task.design.scratchLength()` elements.
    Tally (*simulate)(const TrialTask& task, LaneStorage* scratch);
};

WARPFIT_DECLARE_FOR_EACH_SIMD_SET(TrialRoutines, trialRoutines)

} // namespace warpfit::power

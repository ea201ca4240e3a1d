#pragma once

#include "core/analyses/power/neural/learning.h"
#include "core/engine/simd.h"

namespace warpfit::power {

/// The training step on one instruction set.
struct LearningRoutines {
    void (*findGradient)(const TrainingArrays& arrays, int step, int shard);
    void (*takeStep)(const TrainingArrays& arrays, int step);
};

WARPFIT_DECLARE_FOR_EACH_SIMD_SET(LearningRoutines, learningRoutines)

} // namespace warpfit::power

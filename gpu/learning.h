#pragma once

#include "core/analyses/power/kernel/interface.h"
#include "gpu/cuda_slot.h"

namespace warpfit::gpu {

/// As `TrialKernels::learn`.
[[nodiscard]] std::vector<float> learn(CudaSlot& slot, const power::TrainingOptions& training,
                                       std::span<const float> examples, power::AdamState& adamState);

} // namespace warpfit::gpu

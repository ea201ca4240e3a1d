#pragma once

#include "core/analyses/power/kernel/interface.h"
#include "core/analyses/power/tasks/trial_tasks.h"
#include "core/engine/devices/kernel_sample.h"

namespace warpfit::power {

/// What a card must compute as the CPU does before it runs these conditions. All the arguments must outlive them.
[[nodiscard]] std::vector<KernelSample> trialSamples(const std::vector<TrialCondition>& conditions,
                                                     const RunOptions& options, const TrialFactories& kernels,
                                                     const std::stop_token& stop);

} // namespace warpfit::power

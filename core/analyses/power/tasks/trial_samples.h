#pragma once

#include "core/analyses/power/kernel/interface.h"
#include "core/analyses/power/tasks/trial_tasks.h"
#include "core/engine/devices/kernel_sample.h"

namespace warpfit::power {

/// The sample computations on which a GPU must agree with the CPU before it runs these conditions. All the arguments
/// must outlive the samples.
[[nodiscard]] std::vector<KernelSample> trialSamples(const std::vector<TrialCondition>& conditions,
                                                     const RunOptions& options, const TrialFactories& kernels,
                                                     const std::stop_token& stop);

} // namespace warpfit::power

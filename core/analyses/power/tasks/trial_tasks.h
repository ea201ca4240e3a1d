#pragma once

// From conditions to the tasks that kernels take.

#include "core/analyses/power/kernel/task.h"
#include "core/analyses/power/settings/design/condition.h"
#include "core/analyses/power/settings/run_spec.h"

namespace warpfit::power {

/// Writes a fixed course into the condition's looks.
void planSchedule(TrialCondition& condition);

/// With no trials yet.
[[nodiscard]] TrialTask taskFor(const TrialCondition& condition, const RunOptions& options);

/// Roughly, for one trial on one core.
[[nodiscard]] double secondsFor(const TrialTask& task);
/// The memory that a GPU's thread needs for one trial, beside the values that it keeps.
[[nodiscard]] std::size_t gpuBytesFor(const TrialTask& task);
/// "trials by MCMC"
[[nodiscard]] std::string nameOf(Method method);

} // namespace warpfit::power

#pragma once

// Turns conditions into the tasks that kernels run.

#include "core/analyses/power/kernel/task.h"
#include "core/analyses/power/settings/design/condition.h"
#include "core/analyses/power/settings/run_spec.h"

namespace warpfit::power {

/// If the schedule is fixed, writes each look's patients and time into the condition's looks.
void planSchedule(TrialCondition& condition);

/// The task for a condition, with its range of trials still to be set.
[[nodiscard]] TrialTask taskFor(const TrialCondition& condition, const RunOptions& options);

/// A rough estimate of the time for one trial on one core.
[[nodiscard]] double secondsFor(const TrialTask& task);
/// The memory that a GPU's thread needs for one trial, beside the values that it keeps.
[[nodiscard]] std::size_t gpuBytesFor(const TrialTask& task);
/// The method's name for messages, such as "trials by MCMC".
[[nodiscard]] std::string nameOf(Method method);

} // namespace warpfit::power

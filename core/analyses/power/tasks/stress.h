#pragma once

#include "core/analyses/power/tasks/trial_runner.h"

namespace warpfit::power {

/// The trials behind each figure of the stress test, in a job of so many.
[[nodiscard]] std::int64_t stressTrials(std::int64_t trials);

/// The type I error and the power where what a design assumes is wrong, while its thresholds and effects stay. It
/// covers the three conditions whose power is nearest 0.8.
[[nodiscard]] Table stressTable(const std::vector<TrialCondition>& conditions, const std::vector<Tally>& tallies,
                                const RunOptions& options, TrialRunner& runner);

} // namespace warpfit::power

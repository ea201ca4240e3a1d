#pragma once

// The tasks that simulate trials: simulate, calibrate and search.

#include "core/analyses/power/settings/study.h"
#include "core/analyses/power/tasks/trial_runner.h"
#include "core/job/analysis.h"

namespace warpfit::power {

/// Throws InputError for whatever is wrong in any condition, as far as that shows without the pilot data.
void checkSimulation(const Settings& settings);

[[nodiscard]] AnalysisOutput runSimulation(const Settings& settings, TrialRunner& runner);

/// Adds the table `null`, with each condition's type I error, unless the job declines it. Conditions that are not null
/// themselves, and have no null twin in the job, are simulated again.
void addTypeOneErrors(const Study& study, const std::vector<TrialCondition>& conditions,
                      const std::vector<Tally>& tallies, TrialRunner& runner, Result& result);

/// The summary's `result`, to start with.
[[nodiscard]] Json summaryOf(const Settings& settings, std::size_t conditions, const AnalysisOutput& output);

/// Records how the stages so far were computed. Later ones only check them.
void noteComputing(const TrialRunner& runner, const RunOptions& options, AnalysisOutput& output);

} // namespace warpfit::power

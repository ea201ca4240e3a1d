#pragma once

// The task `analyse`: the posteriors of real trials, by the kernels that simulation uses.

#include "core/analyses/power/tasks/trial_runner.h"
#include "core/job/analysis.h"

namespace warpfit::power {

/// Throws InputError for whatever is wrong with the job, as far as that shows without its data.
void checkRealData(const Settings& settings);

[[nodiscard]] AnalysisOutput analyseRealData(const Settings& settings, TrialRunner& runner);

} // namespace warpfit::power

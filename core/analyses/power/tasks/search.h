#pragma once

#include "core/analyses/power/settings/study.h"
#include "core/analyses/power/tasks/trial_runner.h"

namespace warpfit::power {

struct SearchOutcome {
    TrialCondition condition; ///< at the size found, with its calibrated threshold if the job asks for one
    bool reached = false;
    std::map<std::int64_t, double> tried; ///< the power at each size
};

/// For each condition, the smallest of the job's sizes that reaches its power; or else the largest.
[[nodiscard]] std::vector<SearchOutcome> searchSizes(const Study& study, const RunOptions& options,
                                                     TrialRunner& runner);

} // namespace warpfit::power

#pragma once

// Turns a data set into a condition that the trial kernels analyse.

#include "core/analyses/power/input/data_sums.h"
#include "core/analyses/power/settings/design/model_settings.h"

namespace warpfit::power {

/// The patients from the longest survival time to the shortest.
[[nodiscard]] std::vector<std::size_t> longestFirst(const DataSet& set);

/// The plan as one look at these data. If it `predicts`, the plan's last look follows that one.
[[nodiscard]] TrialCondition givenCondition(TrialCondition plan, const DataSet& set, const DataSums& sums,
                                            const Scales& scales, bool predicts);

} // namespace warpfit::power

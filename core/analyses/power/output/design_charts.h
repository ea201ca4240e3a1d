#pragma once

// What a condition looks like before any trial is simulated.

#include "core/analyses/power/settings/study.h"
#include "core/io/charts/chart.h"

namespace warpfit::power {

[[nodiscard]] Chart boundaryChart(const TrialCondition& condition);

/// The first effect's analysis prior, beside its design prior or its true value; or the priors by arm.
[[nodiscard]] Chart priorChart(const Study& study, std::size_t index, const TrialCondition& condition);

/// Empty if the condition has no accrual.
[[nodiscard]] Chart accrualChart(const TrialCondition& condition);

} // namespace warpfit::power

#pragma once

// What a condition looks like before any trial is simulated.

#include "core/analyses/power/settings/design/condition.h"
#include "core/io/charts/chart.h"
#include "core/job/settings/settings.h"

namespace warpfit::power {

[[nodiscard]] Chart boundaryChart(const TrialCondition& condition);

/// The first effect's analysis prior, beside its design prior or its true value. `settings` are the condition's own.
[[nodiscard]] Chart priorChart(const Settings& settings, const TrialCondition& condition);

/// Empty if the condition has no accrual.
[[nodiscard]] Chart accrualChart(const TrialCondition& condition);

} // namespace warpfit::power

#pragma once

// A job's `design`.

#include "core/analyses/power/settings/design/condition.h"
#include "core/job/settings/settings.h"

namespace warpfit::power {

/// Gives the condition its schedule and its looks, and returns the number of arms. Throws InputError.
int readSchedule(const Settings& settings, TrialCondition& condition);

} // namespace warpfit::power

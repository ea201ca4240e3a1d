#pragma once

// A job's `design`.

#include "core/analyses/power/settings/design/condition.h"
#include "core/job/settings/settings.h"

namespace warpfit::power {

/// The times at which periods start, from the key `from` in `group`, which must be one for each of `count` values of
/// `valuesKey`. Throws InputError.
[[nodiscard]] Numbers periodStarts(const Settings& settings, const std::string& group, const std::string& valuesKey,
                                   std::size_t count);

/// Gives the condition its schedule, its looks and its adaptation, and returns the number of weights in the allocation.
/// Unless `lastEvents` is 0, the looks are scaled to end there. Throws InputError.
int readSchedule(const Settings& settings, TrialCondition& condition, std::int64_t lastEvents = 0);

} // namespace warpfit::power

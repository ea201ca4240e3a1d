#pragma once

// What a trial is expected to have seen by a time, if it does not stop. Times are in mean gaps between patients.

#include "core/analyses/power/settings/design/condition.h"

namespace warpfit::power {

[[nodiscard]] double expectedEnrolled(const TrialSchedule& schedule, double time);

/// The outcomes that are in, or for survival the events, with every treated arm at the first one's typical effect.
[[nodiscard]] double expectedOutcomes(const TrialCondition& condition, double time);

/// Each look's share of the last one's information: of its outcomes, or for survival of its events, with all arms at
/// the control's hazard.
[[nodiscard]] Numbers informationFractions(const TrialCondition& condition);

} // namespace warpfit::power

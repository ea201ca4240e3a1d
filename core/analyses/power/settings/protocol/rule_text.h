#pragma once

// A job's decision rules in sentences.

#include "core/analyses/power/settings/protocol/job_values.h"
#include "core/base/fact.h"

namespace warpfit::power {

/// The hypotheses, the rules for efficacy and futility, and those that stop accrual or adapt the arms.
[[nodiscard]] Facts rulesInWords(const JobValues& value);

} // namespace warpfit::power

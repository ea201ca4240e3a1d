#pragma once

// Which features of a job go together.

#include "core/analyses/power/settings/design/condition.h"
#include "core/job/settings/settings.h"

namespace warpfit::power {

/// Why the condition has no predictive probability of efficacy, as "needs ...", if it has none.
[[nodiscard]] std::optional<std::string> obstacleToPrediction(const TrialCondition& condition);

/// Throws InputError unless the job's engine, and MCMC if it has an audit, serve this model.
void checkEngine(const Settings& settings, const Model& model);

/// Throws InputError unless a simulation serves the condition's engine, predictive rules and adaptation together.
void checkCombination(const Settings& settings, const TrialCondition& condition);

} // namespace warpfit::power

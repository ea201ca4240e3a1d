#pragma once

#include "core/analyses/power/settings/design/condition.h"
#include "core/analyses/power/settings/run_spec.h"

namespace warpfit::power {

/// A job whose task is train. The conditions draw their coefficients from the priors.
struct TrainingSpec {
    RunSpec run;
    std::string job; ///< only the keys that determine the network
    int steps = 0;
    int minPatients = 0;
    TrialCondition examples;             ///< at the largest size, with sigma drawn from beyond its range
    std::vector<TrialCondition> audited; ///< at some sizes that span the range, if the job has an audit
};

/// Throws InputError.
[[nodiscard]] TrainingSpec trainingSpecOf(const Settings& settings);

/// A job that simulates some sizes by the network in `file`, which `settings` trained, and audits it.
[[nodiscard]] Node jobForNetwork(const Settings& settings, const std::filesystem::path& file);

} // namespace warpfit::power

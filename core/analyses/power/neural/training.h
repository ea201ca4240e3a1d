#pragma once

// `task: train`

#include "core/analyses/power/neural/network_file.h"
#include "core/analyses/power/tasks/trial_runner.h"
#include "core/job/analysis.h"

namespace warpfit::power {

/// Throws InputError.
void checkTraining(const Settings& settings);

struct Training {
    TrainedNetwork trained;
    Table losses;
    Table calibration; ///< the share of true effects below each level of their posteriors
};

[[nodiscard]] Training train(const Settings& settings, TrialRunner& runner);
[[nodiscard]] AnalysisOutput runTraining(const Settings& settings, TrialRunner& runner);

/// A job that simulates some sizes by the network in `file`, which `settings` trained, and audits it.
[[nodiscard]] Node jobForNetwork(const Settings& settings, const std::filesystem::path& file);

} // namespace warpfit::power

#pragma once

#include "core/analyses/power/neural/network_file.h"
#include "core/analyses/power/settings/training_spec.h"
#include "core/analyses/power/tasks/trial_runner.h"
#include "core/job/task.h"

namespace warpfit::power {

/// Trains a network on trials that are simulated from the priors, and checks its calibration.
class TrainingTask final : public TaskOf<TrainingSpec, TrialKernels> {
public:
    using TaskOf::TaskOf;

    [[nodiscard]] AnalysisOutput run(RunContext& context) const override;
    [[nodiscard]] std::vector<std::string> extraFiles() const override;
};

struct Training {
    TrainedNetwork trained;
    Table losses;
    Table calibration; ///< the share of true effects below each level of their posteriors
};

[[nodiscard]] Training train(const TrainingSpec& spec, TrialRunner& runner);

} // namespace warpfit::power

#pragma once

#include "core/analyses/power/tasks/trial_runner.h"

namespace warpfit::power {

/// The mean loss over the block of training steps that ends at `step`.
struct Loss {
    int step;
    double value;
};

/// The initial optimiser state, with random weights and an output mixture near the standard normal.
[[nodiscard]] std::unique_ptr<AdamState> newAdamState(int inputs, std::uint64_t seed);

/// Roughly what training costs, to choose a device by.
[[nodiscard]] StagePlan learningPlan(int steps, int inputs);

/// Takes the training steps, cycling through `examples`, which hold whole batches of scaled inputs with their targets.
std::vector<Loss> learn(AdamState& adamState, std::span<const float> examples, int inputs, int steps,
                        TrialRunner& runner);

} // namespace warpfit::power

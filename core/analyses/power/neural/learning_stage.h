#pragma once

#include "core/analyses/power/tasks/trial_runner.h"

namespace warpfit::power {

/// The mean loss of the few steps up to one.
struct Loss {
    int step;
    double value;
};

/// With random weights, and outputs that start near a standard normal.
[[nodiscard]] std::unique_ptr<AdamState> newAdamState(int inputs, std::uint64_t seed);

/// Roughly what training costs, to choose a device by.
[[nodiscard]] StagePlan learningPlan(int steps, int inputs);

/// Takes the steps, going through `examples` again and again: whole batches of scaled inputs with their targets.
std::vector<Loss> learn(AdamState& adamState, std::span<const float> examples, int inputs, int steps,
                        TrialRunner& runner);

} // namespace warpfit::power

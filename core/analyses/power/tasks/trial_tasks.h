#pragma once

// From conditions to the tasks that kernels take.

#include "core/analyses/power/kernel/task.h"
#include "core/analyses/power/neural/network.h"
#include "core/analyses/power/settings/design/condition.h"
#include "core/job/settings/settings.h"

namespace warpfit::power {

enum class PosteriorEngine : std::uint8_t { Auto, Mcmc, Neural };

struct RunOptions {
    std::int64_t trials = 1; ///< of each condition
    std::uint64_t seed = 1;
    PosteriorEngine engine = PosteriorEngine::Auto;
    SamplerOptions sampler;
    std::shared_ptr<const Network<float>> network;
    bool mixedPrecision = false;
    bool summaries = false;
    bool keepsRecords = false;
    bool keepsDraws = false;
    /// Counts the least doubt of each condition's trials, if there are any.
    std::vector<Histogram> histograms;
    /// If not 0, the trials are examples for a network, with at least so many patients.
    int minExamplePatients = 0;

    /// The same trials, with only their decisions counted.
    [[nodiscard]] RunOptions plain() const { return {trials, seed, engine, sampler, network, mixedPrecision}; }
};

/// Without the network, if it needs one.
[[nodiscard]] RunOptions runOptionsOf(const Settings& settings);

/// Writes a fixed course into the condition's looks.
void planSchedule(TrialCondition& condition);

/// With no trials yet.
[[nodiscard]] TrialTask taskFor(const TrialCondition& condition, const RunOptions& options);

/// Roughly, for one trial on one core.
[[nodiscard]] double secondsFor(const TrialTask& task);
/// The memory that a GPU's thread needs for one trial, beside the values that it keeps.
[[nodiscard]] std::size_t gpuBytesFor(const TrialTask& task);
/// "trials by MCMC"
[[nodiscard]] std::string nameOf(Method method);

} // namespace warpfit::power

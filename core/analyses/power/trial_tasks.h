#pragma once

// From conditions to the tasks that kernels take.

#include "core/analyses/power/condition.h"
#include "core/analyses/power/kernel/task.h"
#include "core/job/settings.h"

namespace warpfit::power {

enum class PosteriorEngine : std::uint8_t { Auto, Mcmc };

struct RunOptions {
    std::int64_t trials = 1; ///< of each condition
    std::uint64_t seed = 1;
    PosteriorEngine engine = PosteriorEngine::Auto;
    SamplerOptions sampler;
    bool summaries = false;
    bool keepsRecords = false;
    bool keepsDraws = false;
    /// Counts the least doubt of each condition's trials, if there are any.
    std::vector<Histogram> histograms;

    /// The same trials, with only their decisions counted.
    [[nodiscard]] RunOptions plain() const { return {trials, seed, engine, sampler}; }
};

[[nodiscard]] RunOptions runOptionsOf(const Settings& settings);

/// Writes a fixed course into the condition's looks.
void planCourse(TrialCondition& condition);

/// With no trials yet.
[[nodiscard]] TrialTask taskFor(const TrialCondition& condition, const RunOptions& options);

/// Roughly, for one trial on one core.
[[nodiscard]] double secondsFor(const TrialTask& task);

} // namespace warpfit::power

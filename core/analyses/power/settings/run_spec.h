#pragma once

// The options, common to all tasks of a power job, that say how trials are computed.

#include "core/analyses/power/kernel/task.h"
#include "core/analyses/power/neural/network.h"
#include "core/job/settings/settings.h"

namespace warpfit::power {

// These are in the order of the words of `task`, `model` and `engine`.
enum class TaskKind : std::uint8_t { Simulate, Search, Calibrate, Analyse, Rescore, Train };
enum class OutcomeKind : std::uint8_t { Continuous, Proportion, Binary, Survival };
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
    /// If not empty, a histogram for each condition, which counts its trials by the factor of the thresholds that they
    /// pass.
    std::vector<Histogram> histograms;
    /// If not 0, the trials are examples for a network, with at least so many patients.
    int minExamplePatients = 0;

    /// The same trials, with only their decisions counted.
    [[nodiscard]] RunOptions plain() const { return {trials, seed, engine, sampler, network, mixedPrecision}; }
};

struct RunSpec {
    TaskKind task = TaskKind::Simulate;
    OutcomeKind outcome = OutcomeKind::Continuous;
    RunOptions options; ///< without the network, if it needs one
    std::optional<std::int64_t> auditTrials;
    bool wantsTypeOneError = false;

    /// Whether the task simulates the job's conditions.
    [[nodiscard]] bool simulates() const
    {
        return task == TaskKind::Simulate || task == TaskKind::Search || task == TaskKind::Calibrate;
    }
};

[[nodiscard]] RunSpec runSpecOf(const Settings& settings);
/// Warnings of the keys that the job's task does not use.
[[nodiscard]] std::vector<Warning> unusedKeysOf(const Settings& settings);

/// Survival counts as exponential here.
[[nodiscard]] Family familyOf(OutcomeKind outcome);

/// The word that a job and a summary have for it.
[[nodiscard]] std::string nameOf(TaskKind task);
[[nodiscard]] std::string nameOf(PosteriorEngine engine);

} // namespace warpfit::power

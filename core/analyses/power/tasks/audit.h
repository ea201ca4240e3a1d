#pragma once

#include "core/analyses/power/tasks/trial_runner.h"
#include "core/io/results/result.h"
#include "core/solvers/draw_summary.h"

namespace warpfit::power {

/// The diagnostics of an effect's draws, in a tally that kept them.
[[nodiscard]] DrawSummary diagnose(const Tally& tally, std::span<const float> values, int effect,
                                   const SamplerOptions& sampler, const DrawSummariser& summariser);

/// Finds the posteriors of the same trials with the run's engine and with MCMC (or, if that is the run's, with `auto`),
/// and warns if they differ by more than sampling error. The trials are shared among evenly spaced conditions. Adds
/// `audit` to the result's summary and to its tables.
void audit(const std::vector<TrialCondition>& conditions, std::int64_t trials, const RunOptions& options,
           TrialRunner& runner, Result& result);

} // namespace warpfit::power

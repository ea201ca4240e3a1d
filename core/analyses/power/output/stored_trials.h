#pragma once

// Every trial's record at every look, as `store: true` keeps it under /trials, and deciding trials again from that.

#include "core/analyses/power/settings/design/condition.h"
#include "core/analyses/power/tasks/tally.h"
#include "core/io/results/result.h"

#include <stop_token>

namespace warpfit::power {

/// Moves the tallies' records into the result.
void storeTrials(const std::vector<TrialCondition>& conditions, std::vector<Tally>& tallies, Result& result);

[[nodiscard]] bool hasStoredTrials(const Result& result);

/// The margins that a condition's probabilities were stored for.
[[nodiscard]] std::vector<JobMargin> storedMargins(const Result& result, std::size_t condition);

struct SettledTrials {
    std::vector<Tally> tallies;
    std::string checksum; ///< of the records that were read
};

/// The tallies of the stored trials under the conditions' rules, whose margins are numbered as the stored ones are.
/// `source` is blamed in an InputError if the records do not fit.
[[nodiscard]] SettledTrials settleStoredTrials(const Result& result, const std::vector<TrialCondition>& conditions,
                                               std::int64_t trials, bool summaries, const Place& source, int threads,
                                               const std::stop_token& stop);

/// A number that is the same for two trials that were decided in the same way at the same look.
[[nodiscard]] int decisionOf(const TrialCondition& condition, const Tally& tally, std::int64_t trial);

} // namespace warpfit::power

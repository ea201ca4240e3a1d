#pragma once

#include "core/analyses/power/output/power_table.h"
#include "core/analyses/power/tasks/trial_runner.h"

namespace warpfit::power {

/// A null has no more trials than this.
constexpr std::int64_t maxNullTrials = 100'000;

/// Simulates each condition's nulls by `auto`, and gives the worst. Conditions with the same key share theirs.
/// `tallies` may be empty; if not, a condition that is its own only null is not simulated again.
[[nodiscard]] std::vector<TypeOneError> typeOneErrors(const std::vector<TrialCondition>& conditions,
                                                      const std::vector<std::string>& keys,
                                                      const std::vector<Tally>& tallies, const RunOptions& options,
                                                      TrialRunner& runner);

/// The same for a study's conditions, or none if the job declines them.
[[nodiscard]] std::vector<TypeOneError> typeOneErrors(const Study& study, const std::vector<TrialCondition>& conditions,
                                                      const std::vector<Tally>& tallies, TrialRunner& runner);

} // namespace warpfit::power

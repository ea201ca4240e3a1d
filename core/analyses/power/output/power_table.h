#pragma once

#include "core/analyses/power/settings/study.h"
#include "core/analyses/power/tasks/tally.h"

namespace warpfit::power {

/// The trials of a condition's worst null.
struct TypeOneError {
    Tally tally;
    double margin = notANumber; ///< as the job gives it
};

/// A row for each condition. `errors` may be empty.
[[nodiscard]] Table powerTable(const Study& study, const std::vector<TrialCondition>& conditions,
                               const std::vector<Tally>& tallies, const std::vector<TypeOneError>& errors);

/// A row for each look of each condition.
[[nodiscard]] Table looksTable(const std::vector<TrialCondition>& conditions, const std::vector<Tally>& tallies,
                               const std::vector<TypeOneError>& errors);

/// A row for each arm of each condition.
[[nodiscard]] Table armsTable(const std::vector<TrialCondition>& conditions, const std::vector<Tally>& tallies);

[[nodiscard]] Table nullTable(const std::vector<TypeOneError>& errors);

/// The columns of a power table that hold the varied keys.
[[nodiscard]] std::vector<const Column*> variedColumns(const Table& table);

} // namespace warpfit::power

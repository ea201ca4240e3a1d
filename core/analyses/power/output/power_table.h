#pragma once

#include "core/analyses/power/settings/study.h"
#include "core/analyses/power/tasks/tally.h"

namespace warpfit::power {

/// A row for each condition.
[[nodiscard]] Table powerTable(const Study& study, const std::vector<TrialCondition>& conditions,
                               const std::vector<Tally>& tallies);

/// A row for each look of each condition.
[[nodiscard]] Table looksTable(const std::vector<TrialCondition>& conditions, const std::vector<Tally>& tallies);

/// The columns of a power table that hold the varied keys.
[[nodiscard]] std::vector<const Column*> variedColumns(const Table& table);

} // namespace warpfit::power

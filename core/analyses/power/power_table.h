#pragma once

#include "core/analyses/power/conditions.h"
#include "core/io/table.h"

namespace warpfit::power {

/// A row for each condition. `tallies` has one for each that can be analysed.
[[nodiscard]] Table powerTable(const Settings& settings, const std::vector<TrialCondition>& conditions,
                               const std::vector<Tally>& tallies);

/// The columns of such a table that hold the grid's values.
[[nodiscard]] std::vector<const Column*> variedColumns(const Table& table);

} // namespace warpfit::power

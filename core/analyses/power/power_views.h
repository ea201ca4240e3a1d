#pragma once

#include "core/base/fact.h"
#include "core/io/chart.h"

namespace warpfit::power {

/// The numeric grid keys that power can be plotted against, the trial's size first. That is offered even if the grid
/// varies no number.
[[nodiscard]] std::vector<std::string> plottableKeys(const Table& table);

/// For an axis: "Control rate".
[[nodiscard]] std::string keyLabel(const std::string& key);

/// The share of trials that showed efficacy (or futility) against one of those, with 95 % Monte Carlo bands and a
/// series for each combination of the other keys.
[[nodiscard]] Chart powerChart(const Table& table, const std::string& key, bool futility);

/// The power of one condition, or for each series the smallest size that reaches 80 %.
[[nodiscard]] Facts powerHeadline(const Table& table);

} // namespace warpfit::power

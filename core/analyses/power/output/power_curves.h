#pragma once

// A power table's conditions, as curves along one of its varied keys.

#include "core/io/charts/chart.h"

namespace warpfit::power {

constexpr const char* sizeKey = "design.n_total";
constexpr std::size_t maxSeries = 14;

/// The conditions that differ only in one key, in its order.
struct Curve {
    std::string name;
    std::vector<std::size_t> rows;
};

[[nodiscard]] std::vector<Curve> curvesAlong(const Table& table, const std::string& key);

/// The column of a varied key; for the size, `n_total`, whether it varies or not.
[[nodiscard]] const Column& axisColumn(const Table& table, const std::string& key);

/// The numeric keys that vary, with the trial's size first. The size is offered even if no key varies.
[[nodiscard]] std::vector<std::string> plottableKeys(const Table& table);

/// A key's label for an axis, such as "Control rate".
[[nodiscard]] std::string keyLabel(const std::string& key);

/// A row's values of the varied keys, but for one: "effect 0.5, patients 200".
[[nodiscard]] std::string conditionName(const Table& table, std::size_t row, const std::string& except = {});

/// A column against one of those keys, with a series for each combination of the others. `errors` names the column for
/// 95 % bands, if there is one.
[[nodiscard]] Chart curveChart(const Table& table, const std::string& key, const std::string& column,
                               const std::string& errors, ChartAxis y);

} // namespace warpfit::power

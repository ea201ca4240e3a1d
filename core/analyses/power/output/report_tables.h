#pragma once

// Tables for people, which the window and the report show as the same HTML.

#include "core/analyses/power/settings/study.h"
#include "core/io/charts/html.h"
#include "core/io/results/result.h"

namespace warpfit::power {

/// Some conditions' operating characteristics, a row for each.
[[nodiscard]] Sheet characteristicsSheet(const Result& result, const Study& study, std::size_t first,
                                         std::size_t count);
[[nodiscard]] Sheet transposed(const Sheet& sheet);
[[nodiscard]] Sheet looksSheet(const Result& result, const Study& study, std::size_t condition);
/// The power, with a column for each value of `key`.
[[nodiscard]] Sheet heatMap(const Table& table, const std::string& key);
/// The posterior summaries of real data.
[[nodiscard]] Sheet posteriorSheet(const Result& result, std::size_t maxRows);

/// The answer, in a few lines.
[[nodiscard]] Facts powerHeadline(const Result& result);

} // namespace warpfit::power

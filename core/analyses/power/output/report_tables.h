#pragma once

// Tables for people, which the window and the report show as the same HTML.

#include "core/analyses/power/settings/study.h"
#include "core/base/fact.h"
#include "core/io/results/result.h"

namespace warpfit::power {

struct Sheet {
    std::vector<std::vector<std::string>> rows; ///< the first is the header
    std::vector<Numbers> shades; ///< from 0 to 1, for the cells of the other rows; NaN or absent for none
};

/// With its borders in attributes, so that they survive being pasted into a word processor.
[[nodiscard]] std::string sheetHtml(const Sheet& sheet);

/// Some conditions' operating characteristics, a row for each.
[[nodiscard]] Sheet characteristicsSheet(const Result& result, const Study& study, std::size_t first,
                                         std::size_t count);
[[nodiscard]] Sheet transposed(const Sheet& sheet);
[[nodiscard]] Sheet looksSheet(const Result& result, const Study& study, std::size_t condition);
/// The power, with a column for each value of `key`.
[[nodiscard]] Sheet heatMap(const Table& table, const std::string& key);
/// Of real data.
[[nodiscard]] Sheet posteriorSheet(const Result& result, std::size_t maxRows);

/// The answer, in a few lines.
[[nodiscard]] Facts powerHeadline(const Result& result);

} // namespace warpfit::power

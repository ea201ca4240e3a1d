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
/// A row for each set of facts, under their labels. Columns that have nothing in them are left out.
[[nodiscard]] Sheet sheetOf(const std::vector<Facts>& rows);

/// A number to so many digits, and a mean count to one decimal. They are empty for NaN.
[[nodiscard]] std::string rounded(double value, int digits = 4);
[[nodiscard]] std::string wholeText(double count);

/// A row of the stress table: "the control rate is 46.2%".
[[nodiscard]] std::string variationInWords(const Table& stress, std::size_t row);
[[nodiscard]] Sheet stressSheet(const Result& result);

/// The power, with a column for each value of `key`.
[[nodiscard]] Sheet heatMap(const Table& table, const std::string& key);
/// The posterior summaries of real data.
[[nodiscard]] Sheet posteriorSheet(const Result& result, std::size_t maxRows);

/// A row's type I error as a percentage, if the result has one.
[[nodiscard]] std::string typeOneError(const Result& result, std::size_t row,
                                       const char* column = "p_efficacy_nonbinding");

} // namespace warpfit::power

#pragma once

#include "core/base/text.h"
#include "tests/support/workspace.h"

namespace warpfit::test {

inline std::string trialJob(const std::string& keys)
{
    return concat("{analysis: power, ", keys, "}");
}

/// A column of one of a result's further tables.
inline Numbers columnOf(const Result& result, const std::string& table, const char* column)
{
    return TableRows(result.tables.at(table)).numbers(column);
}

inline double valueOf(const Result& result, const char* column, std::size_t row = 0)
{
    return result.table.column(column).number(row);
}

/// 4.5 standard errors of a share of so many trials.
inline double slackOf(double share, double trials = 100'000)
{
    return 4.5 * std::sqrt(share * (1 - share) / trials);
}

} // namespace warpfit::test

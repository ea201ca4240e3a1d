#pragma once

// Which of a table's rows make one curve.

#include "core/curves/named_columns.h"

namespace warpfit::curves {

struct RowGroup {
    std::string name;
    std::vector<std::size_t> rows;
};

/// A group for each combination of labels, in the order in which they appear. Throws InputError.
[[nodiscard]] std::vector<RowGroup> groupsByLabels(const tables::DataTable& table,
                                                   const std::vector<ColumnChoice>& columns, tables::LabelCase rule);

/// The runs that blank lines set apart: x goes the same way on both sides of the line, and steps back across it. None
/// if all the rows are one run.
[[nodiscard]] std::vector<RowGroup> runsBetweenBlankLines(const tables::DataTable& table, const Numbers& x);

} // namespace warpfit::curves

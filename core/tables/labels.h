#pragma once

// A column as the names of samples, arms or sites. A label never passes through a number: 1.1 and 1.10 are two.

#include "core/tables/data_table.h"

namespace warpfit::tables {

/// The column's labels, in the order in which they appear, as they are written but for outer spaces and Unicode form.
/// A row with no label has an empty one, a ditto mark repeats the label above, and a code gives its value label.
/// Throws an InputError if two differ only in case and `rule` does not say what to do.
[[nodiscard]] Labels labelsOf(const DataTable& table, const DataColumn& column, LabelCase rule);

/// The label that a job means by `wanted`: the one that is written so, or else the only one with that value as a
/// number.
[[nodiscard]] std::optional<std::string> findLabel(const Labels& labels, const DataColumn& column,
                                                   std::string_view wanted, LabelCase rule);

} // namespace warpfit::tables

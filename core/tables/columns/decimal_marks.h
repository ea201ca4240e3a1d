#pragma once

#include "core/tables/columns/found_table.h"

namespace warpfit::tables {

/// Decides what 1,234 and 1.234 mean in each column: by the mark that is given, or else by the column's other cells, or
/// else by the file's. Returns the file's mark, or nothing if it is in doubt.
[[nodiscard]] std::optional<char> settleDecimalMarks(std::vector<FoundTable>& tables, std::optional<char> given);

} // namespace warpfit::tables

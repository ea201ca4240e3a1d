#pragma once

// Telling a table's first row of data from the titles and headers above it, which may hold numbers too.

#include "core/tables/layout/header.h"

namespace warpfit::tables {

struct TableStart {
    std::size_t body = 0; ///< the first row of data
    std::optional<Header> header;
};

/// The table whose data start at the row `index`, if they do. No row above `limit` belongs to it. `wantsLabels` says
/// that the job takes labels from some column, so that a row may start with `# 2` or `pH: 5`.
[[nodiscard]] std::optional<TableStart> tableStartingAt(const Rows& rows, std::size_t index, std::size_t limit,
                                                        bool wantsLabels);

/// Whether the row starts with a name such as #1, which is no comment among other names.
[[nodiscard]] bool startsWithNumberSign(const Row& row);

} // namespace warpfit::tables

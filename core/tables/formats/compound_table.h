#pragma once

#include "core/io/arrays/dataset_list.h"
#include "core/tables/data_table.h"

#include <stop_token>

namespace warpfit::tables {

/// A table for each dataset that `holdsTable`, with a column for each field. A table that cannot be read, or does not
/// fit in memory, has its columns and a `problem`. With `options.maxBytes` 0, no row is read. Throws InputError or
/// Cancelled.
[[nodiscard]] TableFile readCompoundTables(const std::filesystem::path& path, const std::vector<DatasetInfo>& datasets,
                                           const ReadOptions& options, const std::stop_token& stop);

} // namespace warpfit::tables

#pragma once

#include "core/io/data/json.h"
#include "core/tables/array_file.h"
#include "core/tables/data_table.h"

#include <filesystem>
#include <stop_token>

namespace warpfit::tables {

/// The tables of a file in any of the formats, which its first bytes tell apart; at least one. Throws InputError or
/// Cancelled.
[[nodiscard]] TableFile readTables(const std::filesystem::path& path, const ReadOptions& options = {},
                                   const std::stop_token& stop = {});

/// For `inspect`.
[[nodiscard]] Json describeTables(const TableFile& file);

} // namespace warpfit::tables

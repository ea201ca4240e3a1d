#pragma once

#include "core/io/data/json.h"
#include "core/tables/array_file.h"
#include "core/tables/data_table.h"

#include <filesystem>
#include <stop_token>

namespace warpfit::tables {

/// The tables of a text file, an Excel workbook or a result.h5; at least one. Throws InputError or Cancelled.
[[nodiscard]] TableFile readTables(const std::filesystem::path& path, const ReadOptions& options = {},
                                   const std::stop_token& stop = {});

/// Takes a character, or its name: tab, comma, semicolon, pipe, space.
[[nodiscard]] std::optional<char> parseSeparator(std::string_view text);
[[nodiscard]] std::string separatorName(char separator);

/// For `inspect`.
[[nodiscard]] Json describeTables(const TableFile& file);

} // namespace warpfit::tables

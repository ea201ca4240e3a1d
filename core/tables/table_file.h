#pragma once

#include "core/io/data/input.h"
#include "core/io/data/json.h"
#include "core/tables/data_table.h"

#include <filesystem>
#include <stop_token>

namespace warpfit::tables {

/// Whether the file holds arrays (.npy, or HDF5 that is not a result), and not tables.
[[nodiscard]] bool holdsArrays(const std::filesystem::path& path);

/// The tables of a text file, an Excel workbook or a result.h5; at least one. Throws InputError or Cancelled.
[[nodiscard]] TableFile readTables(const std::filesystem::path& path, const ReadOptions& options = {},
                                   const std::stop_token& stop = {});

/// An array of [row, column] as one table, whose columns are named by their numbers from 1. Throws InputError.
[[nodiscard]] TableFile tableOfArray(const std::string& name, const ArrayView& array);

/// Takes a character, or its name: tab, comma, semicolon, pipe, space.
[[nodiscard]] std::optional<char> parseSeparator(std::string_view text);
[[nodiscard]] std::string separatorName(char separator);

/// For `inspect`.
[[nodiscard]] Json describeTables(const TableFile& file);
[[nodiscard]] Json describeArrays(const std::filesystem::path& path);

} // namespace warpfit::tables

#pragma once

// The table reader's view of HDF5 and NumPy files, and of arrays in memory.

#include "core/io/data/input.h"
#include "core/io/data/json.h"
#include "core/tables/data_table.h"

#include <filesystem>
#include <stop_token>

namespace warpfit::tables {

/// Whether the file is HDF5, .npy or .npz, so that `readArrayTables` is the one to read it, or an older MATLAB or
/// netCDF file, which it refuses by name.
[[nodiscard]] bool isArrayFile(const std::filesystem::path& path);
/// Whether such a file holds arrays, and not just tables as a result does.
[[nodiscard]] bool holdsArrays(const std::filesystem::path& path);

/// The table of a result.h5, or one for each compound dataset; at least one. Throws InputError or Cancelled.
[[nodiscard]] TableFile readArrayTables(const std::filesystem::path& path, const ReadOptions& options,
                                        const std::stop_token& stop);

/// An array of [row, column] as one table, whose columns are named by their numbers from 1. Throws InputError.
[[nodiscard]] TableFile tableOfArray(const std::string& name, const ArrayView& array);

/// What `inspect` says of a file that `holdsArrays`.
[[nodiscard]] Json describeArrays(const std::filesystem::path& path);

} // namespace warpfit::tables

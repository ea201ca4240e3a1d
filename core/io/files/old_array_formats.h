#pragma once

// MATLAB's and netCDF's formats from before they moved to HDF5. Their files have the same endings as the newer ones.

#include <filesystem>

namespace warpfit {

[[nodiscard]] bool isOldArrayFile(const std::filesystem::path& path);

/// For such a file, throws an InputError that names the format and says how to convert it.
void refuseOldArrayFile(const std::filesystem::path& path);

} // namespace warpfit

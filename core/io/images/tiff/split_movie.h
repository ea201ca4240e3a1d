#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace warpfit {

/// All the files, in order, of the movie that its writer split and that `file` is one of: those that Micro-Manager
/// numbers, and those that OME's XML names. Other files are given back alone. The XML's files for other positions count
/// only with `ofAllPositions`. Says in `warnings` what it joins and what is missing at either end, and throws
/// InputError if a file is missing between others.
[[nodiscard]] std::vector<std::filesystem::path> filesOfMovie(const std::filesystem::path& file, bool ofAllPositions,
                                                              std::vector<std::string>& warnings);

/// "a.tif, b.tif and 12 more"
[[nodiscard]] std::string someFileNames(const std::vector<std::filesystem::path>& files);

} // namespace warpfit

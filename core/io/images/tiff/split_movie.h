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

/// Whether the file is the last of a movie that Micro-Manager split, and was left before it had one whole page. If so,
/// `warnings` says that it is not read.
[[nodiscard]] bool skipsUnstartedPart(const std::filesystem::path& file, std::vector<std::string>& warnings);

/// Removes those of `others` that are Micro-Manager's files for another position than that of `file`.
void removeOtherPositions(const std::filesystem::path& file, std::vector<std::filesystem::path>& others);

/// "a.tif, b.tif and 12 more"
[[nodiscard]] std::string someFileNames(const std::vector<std::filesystem::path>& files);

} // namespace warpfit

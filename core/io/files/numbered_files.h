#pragma once

#include <filesystem>
#include <vector>

namespace warpfit {

/// The other files of the numbered set that `file` seems to be of, in no particular order: a_1.tif and a_2.tif beside
/// a.tif, or a002.tif beside a001.tif.
[[nodiscard]] std::vector<std::filesystem::path> restOfNumberedSet(const std::filesystem::path& file);

} // namespace warpfit

#pragma once

#include <filesystem>
#include <vector>

namespace warpfit {

/// The other files of the numbered set that `file` seems to be of, in no particular order: a_1.tif and a_2.tif beside
/// a.tif. A set begins with a file that has no number, so cell_1.tif and cell_2.tif alone are none.
[[nodiscard]] std::vector<std::filesystem::path> restOfNumberedSet(const std::filesystem::path& file);

} // namespace warpfit

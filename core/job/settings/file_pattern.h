#pragma once

#include <filesystem>
#include <vector>

namespace warpfit {

/// The path itself if there is such a file; else the files that match it as a pattern, in natural order.
///
/// `**` stands for any number of folders. Brackets are taken literally if that matches anything. Lock files never
/// match, and Warpfit's own results only if nothing else does.
[[nodiscard]] std::vector<std::filesystem::path> filesNamed(const std::filesystem::path& path);

} // namespace warpfit

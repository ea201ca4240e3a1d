#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace warpfit {

/// A text that changes whenever the file does, even if its size and modification time are put back. Nothing for a
/// folder, a pipe or a device.
[[nodiscard]] std::optional<std::string> versionOfFile(const std::filesystem::path& path);

} // namespace warpfit

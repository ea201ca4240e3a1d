#pragma once

// Cameras' and microscopes' own formats that must be converted before Warpfit can read them.

#include <filesystem>
#include <optional>
#include <string_view>

namespace warpfit {

/// The name of the file's format, such as "Zeiss CZI", if it is one of those.
[[nodiscard]] std::optional<std::string_view> unreadFormatOf(const std::filesystem::path& path);

/// Throws an InputError that names the format and says how to convert it.
[[noreturn]] void refuseUnreadFormat(const std::filesystem::path& path, std::string_view format);

} // namespace warpfit

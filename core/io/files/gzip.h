#pragma once

#include <filesystem>

namespace warpfit {

/// Up to `length` bytes from the start of what a gzip file holds. Throws InputError if it is damaged or cut short.
[[nodiscard]] std::string gunzip(const std::filesystem::path& path, std::size_t length);

} // namespace warpfit

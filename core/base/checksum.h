#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace warpfit {

/// XXH3-64, which is the same on every machine and in every release.
[[nodiscard]] std::uint64_t checksumOf(std::span<const std::byte> bytes, std::uint64_t seed = 0);

} // namespace warpfit

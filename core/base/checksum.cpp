#include "core/base/checksum.h"

#include <xxhash.h>

namespace warpfit {

std::uint64_t checksumOf(std::span<const std::byte> bytes, std::uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

} // namespace warpfit

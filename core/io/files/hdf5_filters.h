#pragma once

// The compression filters that HDF5 leaves to plugins. Warpfit only reads them.

#include <cstddef>
#include <span>

namespace warpfit::h5 {

/// The numbers under which they are registered with The HDF Group.
constexpr int bloscFilter = 32001;
constexpr int lz4Filter = 32004;
constexpr int bitshuffleFilter = 32008;
constexpr int zstdFilter = 32015;

/// Lets HDF5 read chunks with those filters. Returns whether it can.
bool registerFilters();

/// While it lives, the filters refuse a chunk on this thread that does not unpack to `bytes`, give or take a checksum.
/// HDF5 does not tell them the size, and would read past the end of a short chunk. 0 allows any size.
class ExpectedChunkSize {
public:
    explicit ExpectedChunkSize(std::size_t bytes);
    ~ExpectedChunkSize();
    ExpectedChunkSize(const ExpectedChunkSize&) = delete;
    ExpectedChunkSize& operator=(const ExpectedChunkSize&) = delete;
};

/// The size that a chunk claims to unpack to. `settings` are the filter's values in the dataset's header. Throws
/// h5::Error if the chunk cannot hold so much, or HDF5 could not.
[[nodiscard]] std::size_t unpackedSize(int filter, std::span<const unsigned> settings, std::span<const char> chunk);
/// Fills `out`, which has that size. Throws h5::Error.
void unpackChunk(int filter, std::span<const unsigned> settings, std::span<const char> chunk, std::span<char> out);

} // namespace warpfit::h5

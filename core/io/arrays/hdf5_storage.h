#pragma once

// How a dataset's values lie in its file, and reading a box of them.

#include "core/io/files/hdf5.h"

namespace warpfit::h5 {

struct Storage {
    std::vector<hsize_t> chunk; ///< empty if it has none. A virtual dataset has its first source's
    std::size_t chunkBytes = 0;
    std::vector<H5Z_filter_t> filters;  ///< in the order of writing
    std::size_t mappings = 0;           ///< of a virtual dataset
    std::size_t expectedBytes = 0;      ///< that its compression must unpack a chunk to; 0 if that is not known
    std::vector<std::size_t> spareAxes; ///< of the dataset, which `chunk` and boxes leave out

    /// Whether a chunk must be unpacked whole to read any of it.
    [[nodiscard]] bool isFiltered() const { return !filters.empty(); }
    /// The most memory that this takes: a filter holds the chunk as it was given, and as it will be.
    [[nodiscard]] std::size_t unpackingBytes() const { return isFiltered() ? 2 * chunkBytes : 0; }
    /// With `filler` put in for each of the spare axes.
    [[nodiscard]] std::vector<hsize_t> onAllAxes(std::vector<hsize_t> values, hsize_t filler) const;
};

[[nodiscard]] Storage storageOf(hid_t dataset);
/// The same for a dataset that is read as if it had its `stackShape`.
[[nodiscard]] Storage storageOfStack(hid_t dataset);

/// With a cache of chunks of this size, unless the dataset is open already.
[[nodiscard]] Handle openDataset(hid_t file, const std::string& name, std::size_t cacheBytes);

/// Throws an InputError that names performance.host_memory_mb if a chunk is too large to unpack within that.
void requireRoomForChunk(const std::filesystem::path& path, const std::string& name, const Storage& storage);

struct Box {
    std::vector<hsize_t> start;
    std::vector<hsize_t> count;
};

/// Fills `out` with values of `type`, the last dimension varying fastest. Throws Error.
void readBox(hid_t dataset, const Storage& storage, const Box& box, hid_t type, void* out);

} // namespace warpfit::h5

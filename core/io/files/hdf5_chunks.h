#pragma once

// A chunk that was never written takes no room in the file, and HDF5 silently reads it as the fill value.

#include "core/io/files/hdf5.h"

namespace warpfit::h5 {

struct UnwrittenChunk {
    std::vector<hsize_t> start; ///< the index of its first value
    hsize_t storedChunks = 0;
    double promisedChunks = 0;
    bool isEndOfData = false; ///< whether no later chunk was written either
};

/// The first chunk that the file lacks, with the last axis varying fastest. Nothing if it has all, or if the dataset is
/// not chunked. The time taken depends on the chunks that the file holds, not on those it promises. Throws Error.
[[nodiscard]] std::optional<UnwrittenChunk> firstUnwrittenChunk(hid_t dataset);

} // namespace warpfit::h5

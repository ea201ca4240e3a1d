#include "core/io/files/hdf5_chunks.h"

#include <cmath>

namespace warpfit::h5 {
namespace {

/// H5Dget_chunk_info_by_coord would walk the whole index for each chunk.
bool isChunkStored(hid_t dataset, const std::vector<hsize_t>& start)
{
    hsize_t bytes = 0;
    return H5Dget_chunk_storage_size(dataset, start.data(), &bytes) >= 0 && bytes > 0;
}

hsize_t storedChunksOf(hid_t dataset)
{
    const Handle space(H5Dget_space(dataset));
    hsize_t stored = 0;
    checked(H5Dget_num_chunks(dataset, space, &stored));
    // An old file's index of chunks has no checksum, and HDF5 takes an entry of zeros for a blank chunk.
    hsize_t lastBytes = 1;
    if (stored > 0)
        checked(H5Dget_chunk_info(dataset, space, stored - 1, nullptr, nullptr, nullptr, &lastBytes));
    if (lastBytes == 0)
        throw Error("its index of chunks ends in zeros, so the file was cut short");
    return stored;
}

} // namespace

std::optional<UnwrittenChunk> firstUnwrittenChunk(hid_t dataset)
{
    const Handle creation(H5Dget_create_plist(dataset));
    if (H5Pget_layout(creation) != H5D_CHUNKED)
        return std::nullopt;
    const std::vector<hsize_t> shape = shapeOf(dataset);
    std::vector<hsize_t> chunk(shape.size(), 1);
    checked(H5Pget_chunk(creation, static_cast<int>(chunk.size()), chunk.data()));
    UnwrittenChunk first{std::vector<hsize_t>(shape.size()), storedChunksOf(dataset), 1};
    for (std::size_t i = 0; i < shape.size(); ++i)
        first.promisedChunks *= std::ceil(static_cast<double>(shape[i]) / static_cast<double>(chunk[i]));
    if (first.promisedChunks <= static_cast<double>(first.storedChunks))
        return std::nullopt;
    hsize_t passed = 0;
    for (; passed < first.storedChunks && isChunkStored(dataset, first.start); ++passed) {
        for (std::size_t i = shape.size(); i-- > 0;) {
            first.start[i] += chunk[i];
            if (first.start[i] < shape[i])
                break;
            first.start[i] = 0;
        }
    }
    first.isEndOfData = passed == first.storedChunks;
    return first;
}

} // namespace warpfit::h5

#pragma once

#include "core/io/arrays/hdf5_storage.h"
#include "core/io/arrays/slab_reader.h"

namespace warpfit::h5 {

/// The images of a dataset whose `stackShape` is 2-D or 3-D, as they are stored. It reads them within the `ReadLimits`
/// that held when it was made, whatever the chunks, and only the few files that were read last stay open.
class StackReader {
public:
    /// Throws Error, or InputError if a chunk is too large for those limits.
    StackReader(std::filesystem::path path, std::string name, hid_t dataset);
    ~StackReader();
    StackReader(const StackReader&) = delete;
    StackReader& operator=(const StackReader&) = delete;

    /// In the dataset's own type. Several threads may read at once. Throws Error.
    void read(IndexRange images, std::span<std::byte> out) const { m_slabs.read(images, out); }

private:
    [[nodiscard]] std::int64_t layerDepth() const;
    /// Whether they leave no room for slabs, so that images come straight from unpacked layers.
    [[nodiscard]] bool hasHugeChunks() const;
    void readFromFile(IndexRange images, std::byte* out) const;
    void readFromLayers(IndexRange images, std::byte* out) const;

    std::filesystem::path m_path;
    std::string m_name;
    std::vector<hsize_t> m_shape;
    Storage m_storage;
    std::int64_t m_images;
    std::size_t m_imageBytes;
    std::filesystem::path m_scratchFolder; ///< empty unless layers are unpacked there
    SlabReader m_slabs;
};

} // namespace warpfit::h5

#pragma once

#include "core/base/system.h"
#include "core/engine/stage.h"
#include "core/io/arrays/hdf5_storage.h"

namespace warpfit::h5 {

/// The chunks that hold the same images of a 3-D dataset, unpacked into a nameless file. It is for layers too large for
/// memory, whose chunks would otherwise be unpacked again for every slab of images.
class UnpackedLayer {
public:
    /// The dataset must not be open. Throws Error, or OutputError if the folder cannot take the layer.
    UnpackedLayer(hid_t file, const std::string& name, const Storage& storage, std::int64_t layer,
                  const std::filesystem::path& scratchFolder);

    /// Reads images, counted from the layer's first, in the dataset's own type.
    void read(IndexRange images, std::byte* out) const;

    [[nodiscard]] std::size_t imageBytes() const { return m_shape[1] * m_shape[2] * m_valueBytes; }

    /// Whether the dataset's chunks can be unpacked piece by piece, so that their size takes no memory.
    [[nodiscard]] static bool canStream(hid_t dataset, const Storage& storage);

private:
    /// A chunk in the nameless file.
    struct Tile {
        Box box;                    ///< the part of the dataset that it holds
        std::vector<hsize_t> shape; ///< as it is stored, which may reach past the dataset's edge
        std::uint64_t offset = 0;
        bool isShuffled = false; ///< whether all its values' first bytes come first, then their second, and so on
    };

    void copy(hid_t dataset, const Storage& storage, const Tile& tile);
    /// Returns false, having done nothing, for a chunk that was stored without some of the dataset's filters.
    bool inflate(hid_t dataset, const Storage& storage, Tile& tile);
    void readTile(const Tile& tile, IndexRange images, std::vector<std::byte>& values) const;

    ScratchFile m_file;
    std::vector<hsize_t> m_shape;
    std::size_t m_valueBytes = 0;
    std::vector<Tile> m_tiles;
};

} // namespace warpfit::h5

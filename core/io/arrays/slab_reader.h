#pragma once

#include "core/engine/stage.h"

#include <functional>
#include <span>

namespace warpfit {

/// Serves a few images at a time from a file in which one costs as much to read as a whole layer of them. It reads a
/// slab, which is a layer or the part of one that fits, and keeps that in a cache that all files share.
class SlabReader {
public:
    using Load = std::function<void(IndexRange images, std::span<std::byte> out)>;

    /// The layers have `depth` images each. `load` is given whole layers, or part of one.
    SlabReader(std::int64_t images, std::size_t imageBytes, std::int64_t depth, Load load);
    ~SlabReader();
    SlabReader(const SlabReader&) = delete;
    SlabReader& operator=(const SlabReader&) = delete;

    /// Several threads may read at once.
    void read(IndexRange images, std::span<std::byte> out) const;
    [[nodiscard]] std::int64_t slabsPerLayer() const { return (m_depth + m_slabImages - 1) / m_slabImages; }

    /// Declares the memory that `load` takes while it runs.
    void reserveForLoading(std::size_t bytes);
    /// The most memory that the readers that exist now may take, for the cache and for loading.
    [[nodiscard]] static std::size_t reservedBytes();

private:
    std::int64_t m_images;
    std::size_t m_imageBytes;
    std::int64_t m_depth;
    std::int64_t m_slabImages = 1;
    std::size_t m_cacheBytes = 0;
    std::size_t m_loadingBytes = 0;
    Load m_load;
};

} // namespace warpfit

#pragma once

#include "core/analyses/xpcs/correlate/movie.h"
#include "core/analyses/xpcs/kernel/interface.h"
#include "core/engine/run_context.h"

namespace warpfit::xpcs {

/// The order in which a q-map's pixels are correlated, in tiles.
struct PixelLayout {
    /// Tiles that are always held together: a dynamic bin, or a stretch of the detector.
    struct Section {
        int firstTile = 0;
        int tiles = 0;
    };

    struct StaticBin {
        int map = 0; ///< its dynamic bin, among those that have pixels
        int pixels = 0;
    };

    static constexpr int stretchTiles = 16;

    std::vector<int> pixels;   ///< each one's place in a frame; −1 fills up a section's last tile
    std::vector<int> staticOf; ///< each one's place in `statics`
    std::vector<Section> sections;
    std::vector<StaticBin> statics; ///< by dynamic bin

    /// With `isByBin`, the pixels are in the order of their static bins, and each dynamic bin is a section. Otherwise
    /// they keep the detector's order, which is quicker to read.
    PixelLayout(const QMap& qmap, bool isByBin);

    /// The tiles of some sections.
    [[nodiscard]] IndexRange tilesOf(IndexRange some) const;
};

/// Some frames of some tiles, in memory.
class Histories {
public:
    /// `movie` and `layout` must outlive this.
    Histories(const Movie& movie, const PixelLayout& layout, IndexRange tiles, int heldFrames);

    /// Replaces its samples by those of `frames`, which count from the first selected one. Throws InputError or
    /// Cancelled.
    FrameNotes read(IndexRange frames, const RunContext& context, bool wantsChecksums);
    [[nodiscard]] TileSamples samplesOf(IndexRange tiles) const;

private:
    template <class Sample>
    void take(const Sample* frames, std::int64_t count, std::int64_t first);

    const Movie& m_movie;
    const PixelLayout& m_layout;
    IndexRange m_tiles;
    TileSamples m_samples;
    std::shared_ptr<std::byte> m_memory;
    std::vector<bool> m_isConsecutive; ///< by tile: whether its pixels follow each other in a frame
};

} // namespace warpfit::xpcs

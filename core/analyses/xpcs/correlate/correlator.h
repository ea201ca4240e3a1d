#pragma once

#include "core/analyses/xpcs/correlate/two_time.h"

namespace warpfit::xpcs {

struct Correlations {
    std::shared_ptr<const PatchFile> maps; ///< null without two-time
    MultiTau multiTau;                     ///< empty without multi-tau
    FrameNotes notes;
    double readSeconds = 0;

    /// `empty` with the maps, or else with the multi-tau result.
    [[nodiscard]] MapFile fileLike(MapFile empty) const;
};

/// Streams a movie through one correlator or both.
class Correlator {
public:
    /// `movie` must outlive this.
    Correlator(const Movie& movie, bool twoTime, bool multiTau);

    [[nodiscard]] StagePlan plan() const;
    /// Throws InputError, DeviceError, OutputError or Cancelled.
    [[nodiscard]] Correlations run(const MapFactories& kernels, RunContext& context, bool wantsChecksums) const;

private:
    /// Groups of consecutive sections, each of which fits in memory at so many bytes a tile.
    [[nodiscard]] std::vector<IndexRange> groupsFor(std::size_t tileBytes, const RunContext& context) const;

    const Movie& m_movie;
    bool m_twoTime;
    bool m_multiTau;
    PixelLayout m_layout;
};

/// Throws InputError if a movie's maps have too many frames, or would not fit on the disk.
void requireRoomForMaps(const Movie& movie, const CorrelationSpec& spec, const std::filesystem::path& folder);

} // namespace warpfit::xpcs

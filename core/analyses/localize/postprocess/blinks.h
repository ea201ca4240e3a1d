#pragma once

#include "core/analyses/localize/postprocess/spot_places.h"

namespace warpfit::localize {

/// The spots of one molecule in consecutive frames.
struct Blinks {
    std::vector<std::size_t> ofSpot;    ///< the number of each spot's blink, in the order in which blinks first appear
    std::vector<std::int64_t> lengths;  ///< in spots
    std::int64_t longestOfMolecule = 0; ///< anything longer is a bead

    [[nodiscard]] bool isBead(std::size_t blink) const { return lengths[blink] > longestOfMolecule; }
};

/// Links spots across at most `maxGap` dark frames.
[[nodiscard]] Blinks blinksOf(std::span<const SpotPlace> spots, int maxGap);

/// Each blink's weighted mean place and its variance, at its mean frame.
[[nodiscard]] std::vector<SpotPlace> mergedPlaces(std::span<const SpotPlace> spots, const Blinks& blinks);

/// A table with a row for each blink of these spots, and the column `frames`.
[[nodiscard]] Table linkedTable(const TableRows& spots, int axes, int maxGap);

/// The spots' indices by frame, and within a frame by x.
[[nodiscard]] std::vector<std::size_t> byFrameAndX(std::span<const SpotPlace> spots);

} // namespace warpfit::localize

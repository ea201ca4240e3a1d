#pragma once

// The rough alignment of segments, and the types that it shares with the refinement in drift.cpp.

#include "core/analyses/localize/postprocess/drift.h"

namespace warpfit::localize {

/// The spots of a run of consecutive frames.
struct Segment {
    std::span<const SpotPlace> spots;
    double meanFrame = 0;
};

/// Cuts spots that are sorted by frame into segments of about `size` spots. No segment spans a long gap without spots.
[[nodiscard]] std::vector<Segment> segmentsOf(std::span<const SpotPlace> spots, std::size_t size);

/// Finds each segment's shift against those already aligned, from the peak of their pairs' displacements. Returns
/// nothing if over a quarter of the spots are in segments with no clear peak. `blurNm` is the typical distance between
/// two localizations of one molecule.
[[nodiscard]] std::optional<DriftCurve> alignSegments(const std::vector<Segment>& segments, double blurNm,
                                                      const std::stop_token& stop);

} // namespace warpfit::localize

#pragma once

#include "core/analyses/localize/postprocess/drift_curve.h"

#include <stop_token>

namespace warpfit::localize {

struct DriftSpot {
    std::int64_t frame = 0;
    Shift place{};    ///< z is 0 in two dimensions
    Shift variance{}; ///< of that
};

constexpr std::size_t minSpotsForDrift = 750;

/// The sample's drift, but for a constant, from how spots in different parts of the movie fall on the same structure.
/// Nothing if they are too few, or do not. `axes` is 2 or 3.
[[nodiscard]] std::optional<DriftCurve> estimateDrift(std::vector<DriftSpot> spots, int axes, int threads,
                                                      const std::stop_token& stop);

} // namespace warpfit::localize

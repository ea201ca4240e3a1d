#pragma once

#include "core/analyses/localize/postprocess/drift_curve.h"

#include <stop_token>

namespace warpfit::localize {

struct DriftSpot {
    std::int64_t frame = 0;
    Shift place{};    ///< z is 0 in two dimensions
    Shift variance{}; ///< of `place`, in nm²
};

constexpr std::size_t minSpotsForDrift = 750;

/// Estimates the sample's drift, up to a constant, from how spots in different parts of the movie fall on the same
/// structure. Returns nothing if there are too few spots, or they share no structure. `axes` is 2 or 3.
[[nodiscard]] std::optional<DriftCurve> estimateDrift(std::vector<DriftSpot> spots, int axes, int threads,
                                                      const std::stop_token& stop);

} // namespace warpfit::localize

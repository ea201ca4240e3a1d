#pragma once

#include "core/analyses/localize/calibrate/beads.h"

namespace warpfit::localize {

/// The side of the beads' images that a spline for this box needs.
[[nodiscard]] int beadSideFor(int regionSize);

/// The beads' average shape, for molecules within `limits`.
[[nodiscard]] SplineTable splineOfBeads(const std::vector<BeadImages>& beads, const CalibrationLimits& limits,
                                        double stepNm);

} // namespace warpfit::localize

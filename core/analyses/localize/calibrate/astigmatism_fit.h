#pragma once

#include "core/analyses/localize/calibrate/beads.h"

namespace warpfit::localize {

[[nodiscard]] AstigmatismSpec astigmatismOf(const Defocus& curves);

/// The widths that each slice of a bead has if it is fitted as a molecule would be. `spec` gives the pixel size.
[[nodiscard]] Bead widthsOfBead(const BeadImages& bead, const SpotSpec& spec, int regionSize);

/// The true z against the z that these curves give the beads. It covers as much of `limits.rangeNm` as it rises in,
/// and has no points if that is too little.
[[nodiscard]] DepthCurve depthCurveOf(const std::vector<BeadImages>& beads, const Defocus& curves, const SpotSpec& spec,
                                      const CalibrationLimits& limits);

} // namespace warpfit::localize

#pragma once

#include "core/analyses/localize/postprocess/spot_places.h"

#include <optional>
#include <vector>

namespace warpfit::localize {

/// The drift against the frame number. It is linear between its knots, and constant beyond them.
struct DriftCurve {
    std::vector<double> frames; ///< rising
    std::vector<Shift> shifts;

    [[nodiscard]] Shift at(double frame) const;
};

struct Reading {
    double time = 0;
    double value = 0;
    double variance = 0; ///< infinite where there is no measurement
};

/// Returns the Kalman-smoothed position at each measurement's time. The process noise, and a factor by which the given
/// variances are too small, are estimated from the measurements.
[[nodiscard]] std::vector<double> smoothedCourse(const std::vector<Reading>& readings);

} // namespace warpfit::localize

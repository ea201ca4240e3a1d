#pragma once

#include "core/analyses/curve_fit/fitting/objective.h"

namespace warpfit::curve_fit {

/// A quantity of a fit, and how far the sum of squares may rise within its interval.
struct ProfileTarget {
    int problem = 0;
    int quantity = 0; ///< as Objective numbers them
    double rise = 0;
};

/// For each target, the least and the greatest value of its quantity at which the sum of squares, least over all else,
/// has risen by no more than that. An open end is NaN. `fits` has the optimum of each problem.
[[nodiscard]] std::vector<std::array<double, 2>> profileLimits(Objective& objective, const Fits& fits,
                                                               std::span<const ProfileTarget> targets);

} // namespace warpfit::curve_fit

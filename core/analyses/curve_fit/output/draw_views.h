#pragma once

// Plots of a posterior's draws. Each is empty but for its title where there are none.

#include "core/analyses/curve_fit/output/fit_views.h"

namespace warpfit::curve_fit {

[[nodiscard]] Chart traceChart(const FittedCurves& fitted, std::int64_t curve, const std::string& quantity);
/// Where each chain's draws rank among all of them: flat if the chains agree.
[[nodiscard]] Chart rankChart(const FittedCurves& fitted, std::int64_t curve, const std::string& quantity);
[[nodiscard]] Chart pairChart(const FittedCurves& fitted, std::int64_t curve, const std::string& x,
                              const std::string& y);
/// The densities of the posterior and, unless the quantity is derived, of its prior.
[[nodiscard]] Chart priorChart(const FittedCurves& fitted, std::int64_t curve, const std::string& quantity);

} // namespace warpfit::curve_fit

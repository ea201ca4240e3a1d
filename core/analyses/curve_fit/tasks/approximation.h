#pragma once

#include "core/analyses/curve_fit/tasks/curve_model.h"

namespace warpfit::curve_fit {

/// The prior of each free parameter, and then of the noise unless it is fixed. Default priors take their scale from the
/// curve.
[[nodiscard]] std::vector<BoundedPrior> priorsOf(const CurveModel& model, const Sample& sample);

/// Climbs from a least-squares fit, which may be NaN, to the posterior's mode, and takes the curvature there. Gives
/// what `approximationLength` describes, or nothing if the density is not finite at any start. Sets the priors' knees.
[[nodiscard]] Numbers approximatePosterior(const CurveModel& model, const CurvePart& curve,
                                           std::span<BoundedPrior> priors, const double* fitted,
                                           const std::stop_token& stop);

} // namespace warpfit::curve_fit

#pragma once

#include "core/analyses/curve_fit/output/bands.h"
#include "core/analyses/curve_fit/output/estimates.h"
#include "core/analyses/curve_fit/tasks/fit_stage.h"

namespace warpfit::curve_fit {

/// The statuses, errors, intervals and bands that follow from the fits.
[[nodiscard]] Estimates leastSquaresEstimates(const FitWork& work, const curves::CurveInput& input, const Fits& fits);

/// The half-width of the spec's interval, in standard errors.
[[nodiscard]] double intervalMultiplier(const FitSpec& spec, double dof);

} // namespace warpfit::curve_fit

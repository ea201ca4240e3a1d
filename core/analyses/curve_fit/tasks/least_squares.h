#pragma once

#include "core/analyses/curve_fit/output/estimates.h"
#include "core/analyses/curve_fit/tasks/fit_stage.h"

namespace warpfit::curve_fit {

/// Fits all the curves by least squares. If the spec chooses its terms, it is given the most that any curve has.
[[nodiscard]] Estimates leastSquaresEstimates(FitSpec& spec, const FitInput& input, const CurveFactories& kernels,
                                              RunContext& context);

/// Fits the rivals too, and gives the rows of comparison.csv. `own` are the estimates of the job's own model.
[[nodiscard]] Table compareModels(const CurveFitSpec& spec, const Estimates& own, const FitInput& input,
                                  const CurveFactories& kernels, RunContext& context);

} // namespace warpfit::curve_fit

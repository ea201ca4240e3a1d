#pragma once

#include "core/analyses/curve_fit/output/estimates.h"
#include "core/analyses/curve_fit/tasks/fit_stage.h"
#include "core/engine/run_context.h"

namespace warpfit::curve_fit {

/// Samples each curve's posterior, starting near its least-squares fit, and summarises the draws.
[[nodiscard]] Estimates bayesEstimates(const FitWork& work, const curves::CurveInput& input, const Fits& fits,
                                       RunContext& context);

} // namespace warpfit::curve_fit

#pragma once

#include "core/analyses/curve_fit/output/estimates.h"
#include "core/analyses/curve_fit/tasks/fit_stage.h"
#include "core/engine/run_context.h"

namespace warpfit::curve_fit {

/// Fits the curves, and then samples their posteriors. Throws InputError if a global fit has too many unknowns.
[[nodiscard]] Estimates bayesEstimates(const FitWork& work);

} // namespace warpfit::curve_fit

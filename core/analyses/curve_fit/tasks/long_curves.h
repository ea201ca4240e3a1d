#pragma once

#include "core/analyses/curve_fit/tasks/fit_stage.h"
#include "core/engine/run_context.h"

namespace warpfit::curve_fit {

/// Takes the fits of the curves that FitStage thinned on to the optimum for all their points. The host drives the
/// solvers, and each of their steps is one stage of sums, added in a fixed order.
void refineLongCurves(const FitWork& work, RunContext& context, Fits& fits);

} // namespace warpfit::curve_fit

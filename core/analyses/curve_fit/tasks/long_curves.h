#pragma once

#include "core/analyses/curve_fit/tasks/fit_stage.h"

namespace warpfit::curve_fit {

/// Takes the fits of those curves that were thinned on to the optimum for all their points, and reports them anew.
/// `rows` has a row for each of `curves`.
void refineLongCurves(const FitWork& work, std::span<const std::int64_t> curves, FitRows& rows);

} // namespace warpfit::curve_fit

#pragma once

#include "core/analyses/curve_fit/tasks/fit_stage.h"

namespace warpfit::curve_fit {

/// Fits all the curves together, with the parameters that the spec shares. Throws InputError if too many are linked.
[[nodiscard]] FitRows fitGlobally(const FitWork& work);

} // namespace warpfit::curve_fit

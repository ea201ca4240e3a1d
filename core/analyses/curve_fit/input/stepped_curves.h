#pragma once

#include "core/analyses/curve_fit/input/fit_input.h"

namespace warpfit::curve_fit {

/// The part of `readFitInput` for a job with steps. It fills in neither the counts nor the stack.
[[nodiscard]] FitInput readSteppedCurves(const CurveFitSpec& spec, const curves::PixelStack* stack,
                                         const Performance& performance, const std::filesystem::path& folder,
                                         const std::stop_token& stop);

} // namespace warpfit::curve_fit

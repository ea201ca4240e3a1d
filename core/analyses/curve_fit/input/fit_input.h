#pragma once

#include "core/analyses/curve_fit/settings/fit_spec.h"
#include "core/curves/curve_input.h"

namespace warpfit::curve_fit {

struct FitInput : curves::CurveInput {
    std::vector<bool> hasBadX; ///< for each curve, whether a step rejected its x; empty if there are no steps
};

/// The curves, after any steps. Long ones may need scratch files in `folder`. Throws InputError or Cancelled.
[[nodiscard]] FitInput readFitInput(const CurveFitSpec& spec, const Performance& performance,
                                    const std::filesystem::path& folder, const std::stop_token& stop);

} // namespace warpfit::curve_fit

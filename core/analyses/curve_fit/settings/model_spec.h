#pragma once

// Reads the keys that say what is fitted. All of these throw InputError.

#include "core/analyses/curve_fit/settings/fit_spec.h"

namespace warpfit::curve_fit {

/// Reads `model` or `formula`, with `parameters` and `derived`. The y that are fitted together go into `choice`.
void readModel(const Settings& settings, curves::CurveChoice& choice, FitSpec& spec);

/// The models in `compare`, with the noise of `own`, and sharing the parameters that it shares by the same names.
[[nodiscard]] std::vector<RivalModel> rivalsOf(const Settings& settings, const FitSpec& own);

} // namespace warpfit::curve_fit

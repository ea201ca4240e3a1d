#pragma once

#include "core/analyses/xpcs/errors/uncertainty.h"

namespace warpfit::xpcs {

/// Whether the maps of a fit without flow decay at different rates, by more than their noise allows.
[[nodiscard]] bool ratesDifferByMap(const LeastSquares& fit, const Uncertainty& uncertainty);

} // namespace warpfit::xpcs

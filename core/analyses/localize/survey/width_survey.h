#pragma once

#include "core/analyses/localize/input/localize_input.h"

#include <stop_token>

namespace warpfit::localize {

/// The Gaussian width of the input's spots in nm, with its static background as it now stands. Nothing if too few spots
/// show it.
[[nodiscard]] std::optional<double> measureWidth(const LocalizeInput& input, const std::stop_token& stop);

} // namespace warpfit::localize

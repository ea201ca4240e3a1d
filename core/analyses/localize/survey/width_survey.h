#pragma once

#include "core/analyses/localize/input/localize_input.h"

#include <stop_token>

namespace warpfit::localize {

struct TypicalSpot {
    double sigmaPx;
    double photons; ///< the upper quartile
};

/// A quick look, for which the camera's numbers need not be right. It gives nothing if there are too few spots.
[[nodiscard]] std::optional<TypicalSpot> typicalSpot(const LocalizeInput& input, const std::stop_token& stop);

/// The Gaussian width of the input's spots in nm, with its static background as it now stands. Nothing if too few spots
/// show it.
[[nodiscard]] std::optional<double> measureWidth(const LocalizeInput& input, const std::stop_token& stop);

} // namespace warpfit::localize

#pragma once

#include "core/analyses/localize/input/localize_input.h"

#include <stop_token>

namespace warpfit::localize {

/// A pixel's variance against its mean, both in the photons of the camera's present numbers.
struct NoiseLine {
    double middle = 0; ///< the median light
    double level = 0;  ///< the variance there
    double slope = 0;
    double levelError = HUGE_VAL; ///< this and the next are standard errors
    double slopeError = HUGE_VAL;
    double leakError = 0; ///< by how much the spots' own detail may have moved the slope
    bool hasNoise = false;
    bool hasSharpSpots = false; ///< which tell less of the slope than their number would

    [[nodiscard]] double wholeSlopeError() const { return std::hypot(slopeError, leakError); }
};

/// Measures the line on more and more of the input, until it `isEnough` or is as good as it needs to be.
[[nodiscard]] NoiseLine measureNoiseLine(const LocalizeInput& input,
                                         const std::function<bool(const NoiseLine&)>& isEnough,
                                         const std::stop_token& stop);

} // namespace warpfit::localize

#pragma once

#include "core/analyses/localize/survey/pixels.h"

namespace warpfit::localize {

/// What each pixel has above its neighbours, where that is too sharp for light that came through the optics.
[[nodiscard]] Pixels hotExcess(const Pixels& image, float sigma, float excessNoise);

/// An image of the light that stays in a movie, less the spots that never go dark. Hot pixels remain in it.
[[nodiscard]] Pixels withoutSteadySpots(Pixels image, const SpotSetup& setup);

} // namespace warpfit::localize

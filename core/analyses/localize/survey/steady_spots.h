#pragma once

#include "core/analyses/localize/survey/pixels.h"

namespace warpfit::localize {

/// An image of the light that stays in a movie, less the spots that never go dark. Hot pixels remain in it.
[[nodiscard]] Pixels withoutSteadySpots(Pixels image, const SpotSetup& setup);

} // namespace warpfit::localize

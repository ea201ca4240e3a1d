#pragma once

#include "core/analyses/localize/kernel/joint/molecule.h"

#include <span>

namespace warpfit::localize {

/// Adds a fitted spot's photons, without its background, to an image that covers `area` row by row. The spot's region
/// has its corner at (`cornerX`, `cornerY`). A fit that has no values adds nothing.
void addSpotLight(std::span<float> image, const PixelBox& area, const Psf& psf, const SpotRow& fit, int cornerX,
                  int cornerY);

} // namespace warpfit::localize

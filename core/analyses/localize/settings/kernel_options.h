#pragma once

// From a job's spec, in nm, to the kernels' options, in pixels. Each throws InputError for values that make no sense
// together.

#include "core/analyses/localize/kernel/interface.h"
#include "core/analyses/localize/settings/spot_spec.h"

namespace warpfit::localize {

/// The side of the box that a molecule is fitted in, in 3-D.
constexpr int usualDepthRegion = 13;

[[nodiscard]] Psf psfOf(const SpotSpec& spec);
/// The options for fitting regions of `width` × `height` pixels.
[[nodiscard]] FitOptions fitOptionsOf(const SpotSpec& spec, int width, int height);
[[nodiscard]] DetectOptions detectOptionsOf(const SpotSpec& spec);
/// All but the camera, for a movie or for regions of this shape.
[[nodiscard]] SpotSetup setupOf(const SpotSpec& spec, const ImageShape& shape, bool isMovie);
/// Only throws.
void checkWidthsAndBounds(const SpotSpec& spec);

/// Returns the interval `whole`, with each end replaced by the job's value if the job gives one.
[[nodiscard]] std::array<double, 2> endsOf(const GivenInterval& given, std::array<double, 2> whole);

} // namespace warpfit::localize

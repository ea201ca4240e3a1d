#pragma once

// From a job's spec, in nm, to the kernels' options, in pixels. Each throws InputError for values that make no sense
// together.

#include "core/analyses/localize/kernel/detection.h"
#include "core/analyses/localize/settings/spot_spec.h"

namespace warpfit::localize {

[[nodiscard]] Psf psfOf(const SpotSpec& spec);
/// For regions of this size.
[[nodiscard]] FitOptions fitOptionsOf(const SpotSpec& spec, int width, int height);
[[nodiscard]] DetectOptions detectOptionsOf(const SpotSpec& spec);

/// `whole` with the ends that the job gives put in its place.
[[nodiscard]] std::array<double, 2> endsOf(const GivenInterval& given, std::array<double, 2> whole);

} // namespace warpfit::localize

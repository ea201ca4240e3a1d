#pragma once

#include "core/analyses/localize/input/localize_input.h"

#include <stop_token>

namespace warpfit::localize {

/// Lowers the saturation to 2ⁿ − 1 if several pixels of some sampled images have just that value, and none has more.
void measureSaturation(LocalizeInput& input);

/// Measures the gain and offset that are still unknown, and puts them in the input's spec and camera. Throws InputError
/// if the data cannot tell.
void measureCamera(LocalizeInput& input, const std::stop_token& stop);

/// A warning if the noise is 1.5 times off what the camera's numbers predict, with the numbers that the data give.
[[nodiscard]] std::optional<std::string> noiseWarning(const LocalizeInput& input, double noiseRatio,
                                                      const std::stop_token& stop);

/// The summary's `camera`. A map is given by its median.
[[nodiscard]] Json cameraSummary(const LocalizeInput& input);

} // namespace warpfit::localize

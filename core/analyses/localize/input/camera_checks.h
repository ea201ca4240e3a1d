#pragma once

#include "core/analyses/localize/input/localize_input.h"

namespace warpfit::localize {

/// Checks a few of the images against the camera's settings, and returns a warning for each contradiction. Throws
/// InputError if the camera's maps do not cover the images.
[[nodiscard]] std::vector<std::string> cameraWarnings(const LocalizeInput& input);

} // namespace warpfit::localize

#pragma once

#include "core/analyses/localize/input/localize_input.h"

namespace warpfit::localize {

/// Warnings of where a few of the images gainsay the camera's numbers. Throws InputError if its maps do not cover them.
[[nodiscard]] std::vector<std::string> cameraWarnings(const LocalizeInput& input);

} // namespace warpfit::localize

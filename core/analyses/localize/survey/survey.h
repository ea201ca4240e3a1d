#pragma once

#include "core/analyses/localize/input/localize_input.h"

#include <stop_token>

namespace warpfit::localize {

/// Opens the input, and measures on a sample of it what the job leaves out: the camera's gain and offset, the spots'
/// width, and a movie's static background. Throws InputError or Cancelled.
[[nodiscard]] LocalizeInput surveyInput(SpotSpec spec, const Performance& performance, const std::stop_token& stop);

} // namespace warpfit::localize

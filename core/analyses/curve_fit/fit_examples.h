#pragma once

#include "core/job/analysis.h"

namespace warpfit::curve_fit {

[[nodiscard]] std::vector<Example> fitExamples();

} // namespace warpfit::curve_fit

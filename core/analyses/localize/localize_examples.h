#pragma once

#include "core/job/analysis.h"

namespace warpfit::localize {

[[nodiscard]] std::vector<Example> localizeExamples();

} // namespace warpfit::localize

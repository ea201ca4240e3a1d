#pragma once

#include "core/job/analysis.h"

namespace warpfit {

/// Every analysis, with the CUDA engine if this build has it.
[[nodiscard]] Workbench makeWorkbench();

} // namespace warpfit

#pragma once

#include "app/gpu_module.h"
#include "core/job/analysis.h"

namespace warpfit {

/// Every analysis, with the GPUs that this module reaches.
[[nodiscard]] Workbench makeWorkbench(const std::filesystem::path& gpuModule = gpuModulePath());

} // namespace warpfit

#pragma once

#include "core/analyses/xpcs/kernel/interface.h"
#include "core/job/analysis.h"

namespace warpfit::xpcs {

/// `gpuKernels` is empty in a build without CUDA.
[[nodiscard]] std::unique_ptr<Analysis> makeXpcsAnalysis(MapFactories::Factory gpuKernels);

} // namespace warpfit::xpcs

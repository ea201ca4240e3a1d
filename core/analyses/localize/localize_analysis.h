#pragma once

#include "core/analyses/localize/kernel/interface.h"
#include "core/job/analysis.h"

namespace warpfit::localize {

/// `analysis: localize`. `gpuKernels` is empty in a build without CUDA.
[[nodiscard]] std::unique_ptr<Analysis> makeLocalizeAnalysis(SpotFactories::Factory gpuKernels);

} // namespace warpfit::localize

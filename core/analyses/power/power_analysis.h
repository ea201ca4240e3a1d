#pragma once

#include "core/analyses/power/kernel/interface.h"
#include "core/job/analysis.h"

namespace warpfit::power {

/// `analysis: power`. `gpuKernels` is empty in a build without CUDA.
[[nodiscard]] std::unique_ptr<Analysis> makePowerAnalysis(TrialFactories::Factory gpuKernels);

} // namespace warpfit::power

#pragma once

#include "core/job/analysis.h"
#include "core/signal/kernel/interface.h"

namespace warpfit::transform {

/// Makes the `transform` analysis. `gpuKernels` is empty in a build without CUDA.
[[nodiscard]] std::unique_ptr<Analysis> makeTransformAnalysis(dsp::SignalFactories::Factory gpuKernels);

} // namespace warpfit::transform

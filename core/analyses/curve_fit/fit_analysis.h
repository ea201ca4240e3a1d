#pragma once

#include "core/analyses/curve_fit/kernel/interface.h"
#include "core/job/analysis.h"

namespace warpfit::curve_fit {

/// Makes the `curve_fit` analysis. `gpuKernels` is empty in a build without CUDA.
[[nodiscard]] std::unique_ptr<Analysis> makeCurveFitAnalysis(CurveFactories::Factory gpuKernels);

} // namespace warpfit::curve_fit

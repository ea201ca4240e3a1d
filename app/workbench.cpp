#include "app/workbench.h"

#include "core/analyses/curve_fit/fit_analysis.h"
#include "core/analyses/localize/localize_analysis.h"
#include "core/analyses/power/power_analysis.h"
#include "core/analyses/transform/transform_analysis.h"
#include "core/analyses/xpcs/xpcs_analysis.h"

#ifdef WARPFIT_HAS_CUDA
#include "gpu/gpu.h"
#endif

namespace warpfit {

Workbench makeWorkbench()
{
    Workbench workbench;
#ifdef WARPFIT_HAS_CUDA
    workbench.gpus = gpu::makeCudaRuntime();
    workbench.analyses.push_back(localize::makeLocalizeAnalysis(gpu::makeSpotKernels));
    workbench.analyses.push_back(power::makePowerAnalysis(gpu::makeTrialKernels));
    workbench.analyses.push_back(curve_fit::makeCurveFitAnalysis(gpu::makeCurveKernels));
    workbench.analyses.push_back(transform::makeTransformAnalysis(gpu::makeSignalKernels));
    workbench.analyses.push_back(xpcs::makeXpcsAnalysis(gpu::makeMapKernels));
#else
    workbench.gpus = makeAbsentGpuRuntime();
    workbench.analyses.push_back(localize::makeLocalizeAnalysis({}));
    workbench.analyses.push_back(power::makePowerAnalysis({}));
    workbench.analyses.push_back(curve_fit::makeCurveFitAnalysis({}));
    workbench.analyses.push_back(transform::makeTransformAnalysis({}));
    workbench.analyses.push_back(xpcs::makeXpcsAnalysis({}));
#endif
    return workbench;
}

} // namespace warpfit

#include "app/workbench.h"

#include "core/analyses/curve_fit/fit_analysis.h"
#include "core/analyses/localize/localize_analysis.h"
#include "core/analyses/power/power_analysis.h"
#include "core/analyses/transform/transform_analysis.h"
#include "core/analyses/xpcs/xpcs_analysis.h"

namespace warpfit {

Workbench makeWorkbench(const std::filesystem::path& gpuModule)
{
    using gpu::Module;
    auto gpus = std::make_unique<ModuleRuntime>(gpuModule);
    Workbench workbench;
    auto& analyses = workbench.analyses;
    analyses.push_back(
        localize::makeLocalizeAnalysis(gpus->kernels(&Module::makeSpotKernels, localize::cpuSpotKernels)));
    analyses.push_back(power::makePowerAnalysis(gpus->kernels(&Module::makeTrialKernels, power::cpuTrialKernels)));
    analyses.push_back(
        curve_fit::makeCurveFitAnalysis(gpus->kernels(&Module::makeCurveKernels, curve_fit::cpuCurveKernels)));
    analyses.push_back(
        transform::makeTransformAnalysis(gpus->kernels(&Module::makeSignalKernels, dsp::cpuSignalKernels)));
    analyses.push_back(xpcs::makeXpcsAnalysis(gpus->kernels(&Module::makeMapKernels, xpcs::cpuMapKernels)));
    workbench.gpus = std::move(gpus);
    return workbench;
}

} // namespace warpfit

#include "core/analyses/power/tasks/preview.h"

#include "core/analyses/power/settings/simulation_spec.h"
#include "core/analyses/power/tasks/rescore.h"
#include "core/job/compute_job.h"
#include "core/job/settings/common_settings.h"

namespace warpfit::power {

std::int64_t previewTrials(const Settings& settings, double seconds)
{
    constexpr std::size_t maxStudyConditions = 2000;
    const RunSpec run = runSpecOf(settings);
    if (!run.simulates())
        return run.task == TaskKind::Analyse ? 1 : 0;
    const Study study(settings);
    if (study.size() > maxStudyConditions)
        return 0;
    double each = 0;
    for (const TrialCondition& condition : study.conditions())
        each += secondsFor(taskFor(condition, {}));
    each *= (study.isSearch() ? 10 : 1) * (study.calibratedAlpha() ? 3 : 1);
    const double trials = std::max(seconds * performanceOf(settings).threads / each, 100.0);
    const double decade = std::pow(10, std::floor(std::log10(trials)));
    return std::llround(std::min(decade * std::floor(trials / decade), static_cast<double>(run.options.trials)));
}

Result previewOf(const Job& job, std::int64_t trials, const std::stop_token& stop)
{
    return computeOnCpu(job.with(previewSettings(job.settings, trials)), stop);
}

Result previewRescore(const Result& stored, const Node& decision, const std::stop_token& stop)
{
    CpuRun cpu(ambientPerformance(), stop);
    const TrialFactories kernels{cpuTrialKernels};
    TrialRunner runner(cpu.context(), kernels);
    Result result = rescore(stored, decision, {"result.h5"}, runner).result;
    result.summary = {{"analysis", "power"}, {"result", result.summary}};
    return result;
}

} // namespace warpfit::power

#include "core/analyses/power/tasks/preview.h"

#include "core/analyses/power/tasks/cpu_trials.h"
#include "core/analyses/power/tasks/real_data.h"
#include "core/analyses/power/tasks/rescore.h"
#include "core/analyses/power/tasks/simulation.h"
#include "core/base/text.h"
#include "core/job/settings/common_settings.h"

namespace warpfit::power {
namespace {

Result onCpu(Performance performance, const std::stop_token& stop,
             const std::function<AnalysisOutput(TrialRunner&)>& work)
{
    CpuTrials cpu(std::move(performance), stop);
    Result result = work(cpu.runner()).result;
    result.summary = {{"analysis", "power"}, {"result", result.summary}};
    return result;
}

} // namespace

std::int64_t previewTrials(const Settings& settings, double seconds)
{
    constexpr std::size_t maxStudyConditions = 2000;
    const std::string task = settings.text("task");
    if (task == "analyse")
        return 1;
    if (task == "rescore" || task == "train")
        return 0;
    const Study study(settings);
    if (study.size() > maxStudyConditions)
        return 0;
    double each = 0;
    for (const TrialCondition& condition : study.conditions())
        each += secondsFor(taskFor(condition, {}));
    each *= task == "search" ? (settings.has("search.alpha") ? 30 : 10) : (task == "calibrate" ? 3 : 1);
    const double trials = std::max(seconds * performanceOf(settings).threads / each, 100.0);
    const double decade = std::pow(10, std::floor(std::log10(trials)));
    return std::llround(std::min(decade * std::floor(trials / decade), settings.number("n_sims")));
}

Result previewOf(const Settings& settings, std::int64_t trials, const std::stop_token& stop)
{
    const Node no = Node::plain("false");
    const Settings quick = settings.with({{"n_sims", Node::plain(concat(trials))},
                                          {"engine", Node::plain("auto")},
                                          {"audit", {}},
                                          {"store", no},
                                          {"summaries", no},
                                          {"type_one_error", no}});
    Result result = onCpu(performanceOf(quick), stop, [&quick](TrialRunner& runner) {
        return quick.text("task") == "analyse" ? analyseRealData(quick, runner) : runSimulation(quick, runner);
    });
    result.job = blockYaml(quick.resolved());
    return result;
}

Result previewRescore(const Result& stored, const Node& decision, const std::stop_token& stop)
{
    return onCpu(ambientPerformance(), stop,
                 [&](TrialRunner& runner) { return rescore(stored, decision, {"result.h5"}, runner); });
}

} // namespace warpfit::power

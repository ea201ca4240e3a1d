#include "core/analyses/curve_fit/tasks/curve_fit_task.h"

#include "core/analyses/curve_fit/bayes/bayes.h"
#include "core/analyses/curve_fit/output/fit_summary.h"
#include "core/analyses/curve_fit/output/parameter_maps.h"
#include "core/analyses/curve_fit/tasks/least_squares.h"
#include "core/base/text.h"

namespace warpfit::curve_fit {
namespace {

void keepPoints(const curves::CurveSet& curves, Result& result, RunContext& context)
{
    if (curves.bytes() <= 1e9)
        curves.store(result);
    else
        context.progress().warn("The points are left out of result.h5, since they take over 1 GB.");
}

} // namespace

AnalysisOutput CurveFitTask::run(RunContext& context) const
{
    const Stopwatch clock;
    context.progress().announce("Reading");
    const FitInput input = readFitInput(m_spec, context.performance(), context.scratchFolder(), context.stopToken());
    context.finishReading();
    FitSpec spec = adaptedTo(input, m_spec.fit);
    context.progress().warn(input.warnings);
    context.progress().warn(modelWarnings(spec, input));
    context.requireMemory(
        2 * static_cast<double>(input.curves.bytes()) + estimateBytes(spec, input.size()),
        concat("holding ", counted(input.size(), "curve"), spec.predictAt.empty() ? "" : " with bands"));
    const double readSeconds = clock.seconds();

    Estimates estimates = spec.isBayes ? bayesEstimates({CurveModel(spec), input, m_kernels, context})
                                       : leastSquaresEstimates(spec, input, m_kernels, context);
    if (!m_spec.rivals.empty())
        estimates.tables["comparison"] = compareModels(m_spec, estimates, input, m_kernels, context);
    for (std::size_t curve = 0; curve < input.hasBadX.size(); ++curve)
        estimates.statuses[curve] = input.hasBadX[curve] ? Status::BadX : estimates.statuses[curve];
    const double computeSeconds = clock.seconds() - readSeconds - context.dispatcher().record().startupSeconds;
    context.progress().warn(statusWarnings(m_spec, input, estimates));
    context.progress().warn(estimates.warnings);
    Json summary = fitSummary(spec, input, estimates);
    AnalysisOutput output{std::move(estimates).result(spec, input), input.size(), readSeconds, computeSeconds};
    summary["status_counts"] = curves::statusCounts(output.result.table);
    output.result.summary = std::move(summary);
    if (input.stack)
        addMaps(output.result, input.stack->shape(), input.stack->pixels());
    else
        keepPoints(input.curves, output.result, context);
    for (const char* table : {"bands", "comparison"}) {
        if (output.result.tables.contains(table))
            output.result.addCsvOf(table);
    }
    return output;
}

std::vector<std::string> CurveFitTask::extraFiles() const
{
    std::vector<std::string> names{mapsFileName};
    if (!m_spec.fit.predictAt.empty())
        names.emplace_back(bandsFileName);
    if (!m_spec.rivals.empty())
        names.emplace_back(comparisonFileName);
    return names;
}

} // namespace warpfit::curve_fit

#include "core/analyses/curve_fit/tasks/curve_fit_task.h"

#include "core/analyses/curve_fit/input/fit_input.h"
#include "core/analyses/curve_fit/output/fit_summary.h"
#include "core/analyses/curve_fit/tasks/bayes.h"
#include "core/analyses/curve_fit/tasks/chain_stage.h"
#include "core/analyses/curve_fit/tasks/least_squares.h"
#include "core/analyses/curve_fit/tasks/long_curves.h"
#include "core/base/text.h"

namespace warpfit::curve_fit {
namespace {

Estimates estimate(const CurveModel& model, const curves::CurveInput& input, const CurveFactories& kernels,
                   RunContext& context)
{
    const FitWork work{model, input.curves, kernels, context.stopToken()};
    if (model.spec.isBayes) // the sampling decides the device, not the fits that lead up to it
        context.dispatcher().selectDevice(
            ChainStage::planFor(model, work.curves, work.curves.size() * model.spec.sampler.chains));
    FitStage stage(work, work.curves.size());
    context.dispatcher().run(stage);
    Fits fits = stage.takeFits();
    refineLongCurves(work, context, fits);
    return model.spec.isBayes ? bayesEstimates(work, input, fits, context) : leastSquaresEstimates(work, input, fits);
}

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
    FitSpec spec = m_spec.fit;
    const FitInput input = readFitInput(m_spec, context.performance(), context.scratchFolder(), context.stopToken());
    context.finishReading();
    spec.setUnitOfX(input.xUnit);
    context.progress().warn(input.warnings);
    context.progress().warn(modelWarnings(spec, input));
    context.requireMemory(
        2 * static_cast<double>(input.curves.bytes()) + estimateBytes(spec, input.curves.size()),
        concat("holding ", counted(input.curves.size(), "curve"), spec.predictAt.empty() ? "" : " with bands"));
    const double readSeconds = clock.seconds();

    Estimates estimates = estimate(CurveModel(spec), input, m_kernels, context);
    for (std::size_t curve = 0; curve < input.hasBadX.size(); ++curve)
        estimates.statuses[curve] = input.hasBadX[curve] ? Status::BadX : estimates.statuses[curve];
    const double computeSeconds = clock.seconds() - readSeconds - context.dispatcher().record().startupSeconds;
    context.progress().warn(statusWarnings(m_spec, input, estimates));
    Json summary = fitSummary(spec, input, estimates);
    AnalysisOutput output{std::move(estimates).result(spec, input), input.curves.size(), readSeconds, computeSeconds};
    summary["status_counts"] = curves::statusCounts(output.result.table);
    output.result.summary = std::move(summary);
    keepPoints(input.curves, output.result, context);
    if (output.result.tables.contains("bands"))
        output.result.addCsvOf("bands");
    return output;
}

std::vector<std::string> CurveFitTask::extraFiles() const
{
    return m_spec.fit.predictAt.empty() ? std::vector<std::string>() : std::vector<std::string>{bandsFileName};
}

} // namespace warpfit::curve_fit

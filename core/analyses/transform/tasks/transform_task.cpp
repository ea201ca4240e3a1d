#include "core/analyses/transform/tasks/transform_task.h"

#include "core/analyses/transform/output/transform_result.h"
#include "core/base/text.h"
#include "core/signal/signal_input.h"

namespace warpfit::transform {
namespace {

using namespace dsp;

std::vector<std::string> loadingWarnings(const std::vector<Step>& steps, const Performance& performance,
                                         const Signals& series)
{
    std::vector<std::string> warnings;
    for (const Step& step : steps) {
        if (step.loadsCurves() && (performance.reading == Reading::Streaming || !series.y->isInMemory()))
            warnings.push_back(concat(step.title(), " cannot stream: it loads each curve whole, up to ",
                                      counted(series.longest(), "point"), "."));
    }
    return warnings;
}

} // namespace

AnalysisOutput TransformTask::run(RunContext& context) const
{
    const Stopwatch clock;
    Progress& progress = context.progress();
    progress.announce("Reading");
    const std::vector<Step>& steps = m_spec.steps;
    const Performance& performance = context.performance();
    const PipelineContext pipeline{context, m_kernels, storageFor(performance, context.scratchFolder()),
                                   m_spec.chunking};
    const SignalInput input = readSignals(m_spec.curves, performance, pipeline.storage, context.stopToken());
    progress.warn(input.labels.warnings);
    progress.warn(loadingWarnings(steps, performance, input.series));
    const double readSeconds = clock.seconds();

    context.dispatcher().selectDevice(planOfSteps(steps, input.series.points(), m_spec.draws));
    const Transformed output = StepPipeline(pipeline, input.series).run(steps);
    progress.warn(output.warnings);
    if (output.series.points() == 0)
        throw InputError({input.labels.files.front().path},
                         concat("no curve could be transformed. ", join(progress.state().warnings, " ")));
    const std::optional<Spreads> spreads =
        m_spec.draws > 0 ? std::optional(propagate(pipeline, input.series, steps, output, m_spec.draws)) : std::nullopt;
    if (spreads)
        progress.warn(spreads->warnings);
    const double computeSeconds = clock.seconds() - readSeconds - context.dispatcher().record().startupSeconds;
    return {transformResult(input.labels, steps, output, spreads, pipeline.storage), std::ssize(input.series.curves),
            readSeconds, computeSeconds};
}

std::vector<std::string> TransformTask::extraFiles() const
{
    return {pointsFileName};
}

} // namespace warpfit::transform

#include "core/analyses/transform/transform_analysis.h"

#include "core/analyses/transform/output/transform_result.h"
#include "core/analyses/transform/settings/transform_schema.h"
#include "core/analyses/transform/transform_workloads.h"
#include "core/base/text.h"
#include "core/curves/conditions.h"
#include "core/io/files/pending_file.h"
#include "core/io/images/image_file.h"
#include "core/io/results/result_store.h"
#include "core/signal/signal_input.h"
#include "core/solvers/random_stream.h"
#include "core/tables/table_file.h"

namespace warpfit::transform {
namespace {

using namespace dsp;

constexpr const char* exampleJob =
#include "examples/raman_spectra.inc"
    ;

/// Three peaks on a glow, with noise and a few cosmic rays.
void writeSpectra(const std::filesystem::path& path)
{
    RandomStream random(1, 0, 0);
    std::string text = "Raman shift (1/cm),fresh (counts),aged (counts),cured (counts)\n";
    for (int shift = 400; shift <= 2000; ++shift) {
        text += concat(shift);
        for (const double cure : {0.1, 0.5, 0.9}) {
            const auto peak = [shift](double centre, double width) {
                return std::exp(-0.5 * square((shift - centre) / width));
            };
            double score = 0;
            random.fillNormal(&score, 1);
            const double mean = 900 * peak(1002, 9) + 600 * (1 - cure) * peak(1635, 14) + 350 * peak(1450, 22) +
                                1500 * cure * peak(1500, 700) + 300;
            text += concat(",", std::lround(mean + std::sqrt(mean) * score + (random.uniform() < 0.002 ? 1500 : 0)));
        }
        text += "\n";
    }
    writeTextFile(path, text);
}

/// 0 for none.
std::int64_t drawsOf(const Settings& settings)
{
    return settings.root().entry("propagate") ? std::llround(settings.optionalNumber("propagate.draws").value_or(1000))
                                              : 0;
}

std::vector<std::string> loadingWarnings(const std::vector<Step>& steps, const Settings& settings,
                                         const Signals& series)
{
    std::vector<std::string> warnings;
    for (const Step& step : steps) {
        if (step.loadsCurves() &&
            (settings.text("performance.strategy_override") == "streaming" || !series.y->isInMemory()))
            warnings.push_back(concat(step.title(), " cannot stream: it loads each curve whole, up to ",
                                      counted(series.longest(), "point"), "."));
    }
    return warnings;
}

class TransformAnalysis final : public Analysis {
public:
    explicit TransformAnalysis(SignalFactories::Factory gpuKernels) : m_kernels{cpuSignalKernels, std::move(gpuKernels)}
    {
    }

    [[nodiscard]] Identity identity() const override
    {
        return {"transform", "Signal processing", "analysis: transform\n"};
    }
    [[nodiscard]] const Schema& schema() const override { return transformSchema(); }

    void check(const Settings& settings) const override
    {
        settings.checkPresence();
        const curves::CurveChoice choice = curves::curveChoiceOf(settings);
        if (choice.variables() > 1)
            settings.fail("x", "is a list, but steps take one x.");
        if (drawsOf(settings) > 0 && !choice.sigma && !choice.sigmaValue)
            settings.fail("propagate", "needs sigma, the known standard deviation of y.");
        curves::ColumnNames taken(ownColumnNames(stepsOf(settings), true));
        for (const std::string& condition : curves::Conditions(settings).names())
            taken.claim(settings, "conditions", condition);
    }

    [[nodiscard]] AnalysisOutput run(const Settings& settings, Dispatcher& dispatcher) const override
    {
        const Stopwatch clock;
        Progress& progress = dispatcher.progress();
        progress.announce("Reading");
        const std::vector<Step> steps = stepsOf(settings);
        // Larger chunks gain nothing, and would take memory.
        const double chunk = std::min(settings.optionalNumber("chunk_points").value_or(Chunking().points), 262'144.0);
        const PipelineContext context{
            dispatcher,
            m_kernels,
            storageFor(dispatcher.performance(), dispatcher.scratchFolder()),
            {static_cast<std::int64_t>(chunk), static_cast<std::uint64_t>(settings.integer("seed"))}};
        const SignalInput input = readSignals(settings, context.storage, dispatcher.stopToken());
        progress.warn(input.labels.warnings);
        progress.warn(loadingWarnings(steps, settings, input.series));
        const double readSeconds = clock.seconds();

        const std::int64_t draws = drawsOf(settings);
        static_cast<void>(dispatcher.engineFor(planOfSteps(steps, input.series.points(), draws)));
        const Transformed output = StepPipeline(context, input.series).run(steps);
        progress.warn(output.warnings);
        if (output.series.points() == 0)
            throw InputError({input.labels.files.front().path},
                             concat("no curve could be transformed. ", join(progress.state().warnings, " ")));
        const std::optional<Spreads> spreads =
            draws > 0 ? std::optional(propagate(context, input.series, steps, output, draws)) : std::nullopt;
        if (spreads)
            progress.warn(spreads->warnings);
        const double computeSeconds = clock.seconds() - readSeconds - dispatcher.record().startupSeconds;
        return {transformResult(input.labels, steps, output, spreads, context.storage), std::ssize(input.series.curves),
                readSeconds, computeSeconds};
    }

    [[nodiscard]] std::vector<std::string> extraFiles(const Settings& /*settings*/) const override
    {
        return {pointsFileName};
    }

    [[nodiscard]] Facts headline(const Result& result) const override { return transformHeadline(result); }

    [[nodiscard]] std::vector<Example> examples() const override
    {
        return {{"raman_spectra",
                 "Cleaning up spectra",
                 "Spikes, noise and a glowing background removed in steps, and a peak's area.",
                 exampleJob,
                 {{"spectra.csv", writeSpectra}}}};
    }

    [[nodiscard]] std::vector<Workload> workloads() const override { return transformWorkloads(m_kernels); }

    [[nodiscard]] std::optional<Inspection> inspect(const std::filesystem::path& path,
                                                    const tables::ReadOptions& options) const override
    {
        if (sniffFormat(path) == FileFormat::Tiff)
            return std::nullopt;
        tables::ReadOptions glance = options;
        glance.maxBytes = std::min<std::size_t>(options.maxBytes, 1 << 21);
        return Inspection{tables::holdsArrays(path) ? tables::describeArrays(path)
                                                    : tables::describeTables(tables::readTables(path, glance)),
                          false};
    }

private:
    SignalFactories m_kernels;
};

} // namespace

std::unique_ptr<Analysis> makeTransformAnalysis(SignalFactories::Factory gpuKernels)
{
    return std::make_unique<TransformAnalysis>(std::move(gpuKernels));
}

} // namespace warpfit::transform

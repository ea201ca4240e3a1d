#include "core/analyses/power/real_data/real_data.h"

#include "core/analyses/power/output/report.h"
#include "core/analyses/power/real_data/adjusted_posterior.h"
#include "core/analyses/power/real_data/given_data.h"
#include "core/analyses/power/real_data/posterior_table.h"
#include "core/analyses/power/settings/design/combinations.h"
#include "core/analyses/power/tasks/audit.h"
#include "core/analyses/power/tasks/simulation.h"
#include "core/base/stopwatch.h"
#include "core/base/text.h"
#include "core/engine/pipeline.h"

namespace warpfit::power {
namespace {

/// Why the data have no posterior, if they have none.
std::optional<std::string> obstacle(const DataSet& set, const DataSums& sums, const Model& model)
{
    if (sums.arms.size() < 2 || (set.hasControl && sums.arms.front().patients == 0))
        return "it lacks controls or treated patients";
    if (model.family != Family::Linear)
        return std::nullopt;
    if (set.covariates.size() == 1 && !sums.covariateVaries())
        return "its covariate does not vary within the arms";
    const bool isFlat = model.sigmaPrior == SigmaPrior::Density && model.sigma.isFlat();
    if (model.estimatesSigma() && sums.degrees < (isFlat ? 2 : 1))
        return "it has too few patients to estimate sigma";
    if (model.estimatesSigma() && std::sqrt(sums.residualSquares) <= 1e-13 * std::abs(sums.arms.front().meanOutcome))
        return "its outcome has no scatter to estimate sigma from";
    return std::nullopt;
}

Scales scalesOf(const DataSums& sums, OutcomeKind outcome)
{
    Scales scales{.covariateUnit = sums.covariateSd > 0 ? sums.covariateSd : 1};
    if (familyOf(outcome) == Family::Linear) {
        scales.centre = sums.meanOutcome;
        scales.unit = std::sqrt(sums.residualSquares / std::max(sums.degrees, 1.0));
        if (scales.unit <= 1e-13 * std::abs(sums.arms.front().meanOutcome))
            scales.unit = 1;
    }
    return scales;
}

void warnOfPrior(const AnalysedSet& analysed, const TrialRunner& runner)
{
    const Model& model = analysed.plan.design.model;
    double variance = 0;
    for (int index = 0; index < 2; ++index) {
        const DataSums::Arm& arm = analysed.sums.arms[index];
        variance += model.family == Family::Linear
                        ? 1 / arm.patients
                        : 1 / (arm.events + 0.5) +
                              (model.family == Family::Logistic ? 1 / (arm.patients - arm.events + 0.5) : 0);
    }
    if (model.effect.scale < std::sqrt(variance) / 4)
        runner.warn(concat("In ", inQuotes(analysed.set->name),
                           ", the scale of priors.effect is under a quarter of the effect's standard error. Is it in "
                           "the outcome's unit?"));
}

/// Finds the posteriors of data sets: by the trial kernels, or on the host if they have covariates that those lack.
class RealDataAnalysis {
public:
    RealDataAnalysis(const RealDataSpec& spec, TrialRunner& runner)
        : m_spec(spec), m_runner(runner), m_network(spec.network()), m_options(spec.run().options)
    {
        if (m_network)
            m_network->lendTo(m_options);
        m_options.trials = 1;
        m_options.summaries = m_options.keepsRecords = m_options.keepsDraws = true;
    }

    void add(const DataSet& set)
    {
        constexpr std::size_t maxPatients = 1'000'000;
        if (set.patients.size() > maxPatients)
            m_spec.patients().input.fail(concat("has ", set.patients.size(), " patients in ", inQuotes(set.name),
                                                ", but the limit is 1,000,000."));
        const DataSums sums(set);
        const Scales scales = scalesOf(sums, m_spec.run().outcome);
        const int arms = set.hasControl ? std::max(static_cast<int>(set.arms.size()), 2) : 1;
        const AnalysedSet& analysed =
            m_sets.emplace_back(AnalysedSet{&set, sums, m_spec.plan(arms, set.hasCovariate, scales)});
        const Model& model = analysed.plan.design.model;
        if (const auto why = obstacle(set, sums, model))
            return warnOfNone(set, *why);
        warnOfPrior(analysed, m_runner);
        warnOfLook(analysed);
        const bool isAdjusted = set.covariates.size() > (model.isSurvival() ? 0 : 1);
        const bool predicts = canPredict(analysed, isAdjusted);
        if (isAdjusted) {
            if (m_options.engine != PosteriorEngine::Auto || m_spec.run().auditTrials)
                m_spec.placeOf(m_spec.run().auditTrials ? "audit" : "engine")
                    .fail("does not serve several covariates in columns.covariate, or one in a survival model. Use "
                          "engine: auto, without an audit.");
            m_adjusted.push_back(m_sets.size() - 1);
            return;
        }
        m_conditions.push_back(givenCondition(analysed.plan, set, sums, scales, predicts));
        m_conditions.back().given->number = m_places.emplace_back(m_sets.size() - 1);
        if (m_network)
            m_runner.context().progress().warn(m_spec.checkNetwork(*m_network, m_conditions.back(), set.name));
    }

    void run(AnalysisOutput& output)
    {
        const Stopwatch clock;
        runAdjusted();
        const double hostSeconds = clock.seconds();
        const double divergences = runKernels();
        output.items = std::ranges::count_if(m_sets, [](const AnalysedSet& one) { return !one.record.empty(); });
        if (output.items == 0)
            m_spec.patients().input.fail(
                concat("cannot be analysed. ", m_runner.context().progress().state().warnings.back()));
        noteComputing(m_runner, m_options, output);
        output.computeSeconds += hostSeconds;
        if (!m_spec.look())
            m_runner.warn("The plan has several looks, so there is no verdict. Say which this is, from 1, with look.");
        Result& result = output.result;
        result.table = posteriorTable(m_sets, m_spec.look(), m_spec.hasSize());
        result.summary = summaryOf(TaskKind::Analyse, m_options.engine, m_sets.size(), output);
        if (m_network)
            m_network->recordIn(result);
        if (m_options.engine == PosteriorEngine::Mcmc)
            result.summary["divergences"] = std::llround(divergences);
        if (divergences > 0)
            m_runner.warn(concat(divergences, " of the draws diverged, so MCMC may be biased."));
        if (const std::optional<std::int64_t> trials = m_spec.run().auditTrials)
            audit(m_conditions, *trials, m_options, m_runner, result);
    }

private:
    void warnOfNone(const DataSet& set, const std::string& why) const
    {
        m_runner.warn(concat("The data set ", inQuotes(set.name), " has no posterior: ", why, "."));
    }

    /// A look's thresholds hold their error rate only at about its planned size.
    void warnOfLook(const AnalysedSet& analysed) const
    {
        const Design& design = analysed.plan.design;
        const std::optional<int> look = m_spec.look();
        const bool isAtEvents = design.schedule.lookUnit == LookUnit::Events;
        const bool isAtPatients =
            design.schedule.lookUnit == LookUnit::Patients && m_spec.hasSize() && !design.model.isSurvival();
        if (!look || (!isAtEvents && !isAtPatients))
            return;
        double observed = 0;
        for (const DataSums::Arm& arm : analysed.sums.arms)
            observed += isAtEvents ? arm.events : arm.patients;
        if (const double planned = analysed.plan.looks[*look].target; std::abs(observed / planned - 1) > 0.2)
            m_runner.warn(concat("The verdict of ", inQuotes(analysed.set->name), " is by the thresholds of look ",
                                 *look + 1, ", which is planned at ", planned, isAtEvents ? " events" : " outcomes",
                                 ", but the data have ", observed, "."));
    }

    /// Throws InputError if it cannot, and a rule needs it.
    [[nodiscard]] bool canPredict(const AnalysedSet& analysed, bool isAdjusted) const
    {
        std::optional<std::string> why = obstacleToPrediction(analysed.plan);
        if (!why && (isAdjusted || m_options.engine != PosteriorEngine::Auto || m_spec.run().auditTrials))
            why = "needs engine: auto without an audit, and at most one covariate";
        if (why && analysed.plan.design.rules.predictsFutility)
            m_spec.placeOf("decision.futility.predictive").fail(*why + ".");
        const std::int64_t planned = analysed.plan.design.schedule.patients;
        if (m_spec.hasSize() && std::ssize(analysed.set->patients) > planned)
            m_runner.warn(
                concat("The data set ", inQuotes(analysed.set->name), " has more patients than design.n_total."));
        return m_spec.predicts() && !why;
    }

    void runAdjusted()
    {
        RunContext& context = m_runner.context();
        if (m_conditions.empty())
            context.dispatcher().selectDevice({});
        std::vector<std::string> failures(m_adjusted.size());
        parallelFor(std::ssize(m_adjusted), context.performance().threads, [&](std::int64_t i) {
            AnalysedSet& own = m_sets[m_adjusted[i]];
            const Design& design = own.plan.design;
            const Scales scales = scalesOf(own.sums, m_spec.run().outcome);
            const Regression regression(*own.set, design.model, scales, [&](double sd) {
                return m_spec.covariatePrior({scales.unit, scales.centre, sd});
            });
            own.layout = {design.model.effects(), design.rules.marginCount, design.model.effects()};
            auto found = adjustedPosterior(regression, design.rules, own.layout, context.stopToken());
            if (auto* record = std::get_if<std::vector<float>>(&found))
                own.record = std::move(*record);
            else
                failures[i] = std::get<std::string>(found);
        });
        for (std::size_t i = 0; i < failures.size(); ++i) {
            if (!failures[i].empty())
                warnOfNone(*m_sets[m_adjusted[i]].set, failures[i]);
        }
    }

    /// Returns the number of divergent draws.
    double runKernels()
    {
        const DrawSummariser summariser(m_options.sampler.chains, m_options.sampler.draws, {});
        double divergences = 0;
        for (std::size_t i = 0; const Tally& tally : m_runner.run(m_conditions, m_options, "Analysing")) {
            AnalysedSet& own = m_sets[m_places[i++]];
            own.layout = tally.record;
            own.record.assign(tally.values.begin(), tally.values.begin() + tally.record.length());
            divergences += tally[Sum::Divergences];
            for (int effect = 0; m_options.engine == PosteriorEngine::Mcmc && effect < tally.record.effects; ++effect) {
                if (own.diagnostics.emplace_back(diagnose(tally, tally.values, effect, m_options.sampler, summariser))
                        .isDoubtful())
                    m_runner.warn("Some chains have an R-hat above 1.01 or an ESS under 400. Raise mcmc.draws.");
            }
        }
        return divergences;
    }

    const RealDataSpec& m_spec;
    TrialRunner& m_runner;
    std::optional<NamedNetwork> m_network;
    RunOptions m_options;
    std::vector<AnalysedSet> m_sets;
    std::vector<std::size_t> m_adjusted; ///< the sets that the host analyses
    std::vector<TrialCondition> m_conditions;
    std::vector<std::size_t> m_places; ///< the set of each condition
};

} // namespace

std::vector<std::string> RealDataTask::extraFiles() const
{
    return {reportFileName};
}

AnalysisOutput RealDataTask::run(RunContext& context) const
{
    TrialRunner runner(context, m_kernels);
    const Stopwatch reading;
    const PatientData data = readPatients(m_spec.patients(), context.stopToken());
    context.progress().warn(data.warnings);
    RealDataAnalysis analysis(m_spec, runner);
    for (const DataSet& set : data.sets)
        analysis.add(set);
    AnalysisOutput output{.result = {.inputs = data.files}, .readSeconds = reading.seconds()};
    analysis.run(output);
    addReport(output.result);
    return output;
}

} // namespace warpfit::power

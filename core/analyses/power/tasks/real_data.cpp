#include "core/analyses/power/tasks/real_data.h"

#include "core/analyses/power/input/data_sums.h"
#include "core/analyses/power/output/report.h"
#include "core/analyses/power/tasks/audit.h"
#include "core/analyses/power/tasks/simulation.h"
#include "core/base/stopwatch.h"
#include "core/base/text.h"
#include "core/io/data/row_table.h"

namespace warpfit::power {
namespace {

/// Why the data have no posterior, if they have none.
std::optional<std::string> obstacle(const DataSet& set, const DataSums& sums, const Model& model)
{
    if (sums.arms.size() < 2 || sums.arms.front().patients == 0)
        return "it lacks controls or treated patients";
    if (model.family != Family::Linear)
        return std::nullopt;
    if (set.hasCovariate && !sums.covariateVaries())
        return "its covariate does not vary within the arms";
    const bool isFlat = model.sigmaPrior == SigmaPrior::Density && model.sigma.isFlat();
    if (model.estimatesSigma() && sums.degrees < (isFlat ? 2 : 1))
        return "it has too few patients to estimate sigma";
    if (model.estimatesSigma() && std::sqrt(sums.residualSquares) <= 1e-13 * std::abs(sums.arms.front().meanOutcome))
        return "its outcome has no scatter to estimate sigma from";
    return std::nullopt;
}

GivenData givenOf(const DataSet& set, const DataSums& sums, const Model& model, const Scales& scales)
{
    const auto scaledCovariate = [&](double x) { return (x - sums.meanCovariate) / scales.covariateUnit; };
    GivenData given;
    for (int index = 0; index < model.arms; ++index) {
        const DataSums::Arm& arm = sums.arms[index];
        double eventCovariates = 0;
        for (const Patient& patient : set.patients) {
            if (patient.arm == index && model.keepsCovariates()) {
                given.covariates.push_back(static_cast<float>(scaledCovariate(patient.covariate)));
                eventCovariates += patient.hasEvent ? given.covariates.back() : 0;
            }
        }
        given.statistics.arms[index] = {
            .patients = static_cast<float>(arm.patients),
            .events = static_cast<float>(arm.events),
            .exposure = static_cast<float>(model.family == Family::Exponential ? arm.patients * arm.meanOutcome : 0),
            .meanOutcome = static_cast<float>((arm.meanOutcome - scales.centre) / scales.unit),
            .meanCovariate = static_cast<float>(scaledCovariate(arm.meanCovariate)),
            .eventCovariates = static_cast<float>(eventCovariates),
            .rows = model.keepsCovariates() ? static_cast<int>(arm.patients) : 0};
    }
    if (model.family == Family::Linear) {
        given.statistics.spread = static_cast<float>(sums.spread / square(scales.covariateUnit));
        given.statistics.slope = static_cast<float>(sums.slope * scales.covariateUnit / scales.unit);
        given.statistics.residualSquares = static_cast<float>(sums.residualSquares / square(scales.unit));
    }
    return given;
}

/// The condition for a data set. If the data have no posterior, it warns and returns nothing.
std::optional<TrialCondition> conditionOf(const RealDataSpec& spec, const DataSet& set, std::size_t number,
                                          const TrialRunner& runner)
{
    constexpr std::size_t maxPatients = 1'000'000;
    if (set.patients.size() > maxPatients)
        spec.patients().input.fail(
            concat("has ", set.patients.size(), " patients in ", inQuotes(set.name), ", but the limit is 1,000,000."));
    const DataSums sums(set);
    Scales scales{.covariateUnit = sums.covariateSd > 0 ? sums.covariateSd : 1};
    if (familyOf(spec.run().outcome) == Family::Linear) {
        scales.centre = sums.meanOutcome;
        scales.unit = std::sqrt(sums.residualSquares / std::max(sums.degrees, 1.0));
        if (scales.unit <= 1e-13 * std::abs(sums.arms.front().meanOutcome))
            scales.unit = 1;
    }
    TrialCondition condition = spec.condition(static_cast<int>(set.arms.size()), set.hasCovariate, scales);
    if (const auto why = obstacle(set, sums, condition.design.model)) {
        runner.warn(concat("The data set ", inQuotes(set.name), " has no posterior: ", *why, "."));
        return std::nullopt;
    }
    condition.design.schedule.patients = static_cast<int>(set.patients.size());
    condition.given = givenOf(set, sums, condition.design.model, scales);
    condition.given->number = number;
    return condition;
}

/// The table's row for one effect. Its estimates are left empty if `tally` is null.
std::vector<NamedCell> rowOf(const DataSet& set, int effect, const TrialCondition* condition, const Tally* tally,
                             const DrawSummary& diagnostics)
{
    std::vector<NamedCell> cells{{"dataset", set.name},
                                 {"arm", set.arms[effect + 1]},
                                 {"n", std::int64_t{std::ssize(set.patients)}, "patients"}};
    int field = tally ? tally->record.summary(effect) : 0;
    for (const char* name : {"mean", "sd", "q025", "q500", "q975"}) {
        const double value = tally ? tally->values[field++] * condition->unit : notANumber;
        cells.push_back({name, std::isfinite(value) ? value : notANumber});
    }
    cells.push_back(
        {"prob_efficacy",
         tally ? 1.0 - tally->values[tally->record.probability(0, effect, !condition->design.rules.higherIsBetter)]
               : notANumber});
    cells.push_back({"rhat", diagnostics.rhat});
    cells.push_back({"ess", diagnostics.essBulk});
    return cells;
}

void warnOfPrior(const DataSet& set, const TrialCondition& condition, const TrialRunner& runner)
{
    const Model& model = condition.design.model;
    double variance = 0;
    for (int index = 0; index < 2 && condition.given; ++index) {
        const ArmData<float>& arm = condition.given->statistics.arms[index];
        variance += model.family == Family::Linear
                        ? 1 / arm.patients
                        : 1 / (arm.events + 0.5) +
                              (model.family == Family::Logistic ? 1 / (arm.patients - arm.events + 0.5) : 0);
    }
    if (model.effect.scale < std::sqrt(variance) / 4)
        runner.warn(concat("In ", inQuotes(set.name),
                           ", the scale of priors.effect is under a quarter of the effect's standard error. Is it in "
                           "the outcome's unit?"));
}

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
    const std::optional<NamedNetwork> network = m_spec.network();
    std::vector<TrialCondition> conditions;
    std::vector<std::optional<std::size_t>> places;
    for (const DataSet& set : data.sets) {
        std::optional<TrialCondition> condition = conditionOf(m_spec, set, places.size(), runner);
        places.push_back(condition ? std::optional(conditions.size()) : std::nullopt);
        if (!condition)
            continue;
        if (network)
            context.progress().warn(m_spec.checkNetwork(*network, *condition, set.name));
        warnOfPrior(set, conditions.emplace_back(std::move(*condition)), runner);
    }
    if (conditions.empty())
        m_spec.patients().input.fail(concat("cannot be analysed. ", context.progress().state().warnings.back()));
    AnalysisOutput output{
        .result = {.inputs = data.files}, .items = std::ssize(conditions), .readSeconds = reading.seconds()};

    RunOptions options = m_spec.run().options;
    if (network)
        network->lendTo(options);
    options.trials = 1;
    options.summaries = options.keepsRecords = options.keepsDraws = true;
    const std::vector<Tally> tallies = runner.run(conditions, options, "Analysing");
    noteComputing(runner, options, output);

    const bool isSampled = options.engine == PosteriorEngine::Mcmc;
    const DrawSummariser summariser(options.sampler.chains, options.sampler.draws, {});
    RowTable rows;
    double divergences = 0;
    for (std::size_t i = 0; i < data.sets.size(); ++i) {
        const std::optional<std::size_t> place = places[i];
        const Tally* tally = place ? &tallies[*place] : nullptr;
        divergences += tally ? (*tally)[Sum::Divergences] : 0;
        for (int effect = 0; effect + 1 < std::ssize(data.sets[i].arms); ++effect) {
            const DrawSummary diagnostics = tally && isSampled
                                                ? diagnose(*tally, tally->values, effect, options.sampler, summariser)
                                                : DrawSummary();
            if (diagnostics.isDoubtful())
                runner.warn("Some chains have an R-hat above 1.01 or an ESS under 400. Raise mcmc.draws.");
            rows.add(rowOf(data.sets[i], effect, place ? &conditions[*place] : nullptr, tally, diagnostics));
        }
    }
    output.result.table = std::move(rows).table();
    output.result.summary = summaryOf(TaskKind::Analyse, options.engine, data.sets.size(), output);
    if (network)
        network->recordIn(output.result);
    if (isSampled)
        output.result.summary["divergences"] = std::llround(divergences);
    if (divergences > 0)
        runner.warn(concat(divergences, " of the draws diverged, so MCMC may be biased."));
    if (const std::optional<std::int64_t> trials = m_spec.run().auditTrials)
        audit(conditions, *trials, options, runner, output.result);
    addReport(output.result);
    return output;
}

} // namespace warpfit::power

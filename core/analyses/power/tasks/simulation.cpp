#include "core/analyses/power/tasks/simulation.h"

#include "core/analyses/power/output/power_table.h"
#include "core/analyses/power/output/report.h"
#include "core/analyses/power/output/stored_trials.h"
#include "core/analyses/power/settings/design/nulls.h"
#include "core/analyses/power/tasks/audit.h"
#include "core/analyses/power/tasks/calibration.h"
#include "core/analyses/power/tasks/search.h"
#include "core/analyses/power/tasks/stress.h"
#include "core/analyses/power/tasks/type_one_error.h"
#include "core/base/stopwatch.h"
#include "core/base/text.h"
#include "core/io/data/row_table.h"
#include <numeric>

namespace warpfit::power {
namespace {

bool needsTooManyEvents(const TrialCondition& condition)
{
    const TrialSchedule& schedule = condition.design.schedule;
    return schedule.lookUnit == LookUnit::Events &&
           condition.looks.back().target > static_cast<float>(schedule.patients);
}

constexpr std::size_t maxCurves = 14;

/// Warns once for all the conditions that `applies(index)` to.
void warnOf(const TrialRunner& runner, std::size_t conditions, const std::function<bool(std::size_t)>& applies,
            std::string_view problem)
{
    std::vector<std::size_t> found;
    for (std::size_t index = 0; index < conditions; ++index) {
        if (applies(index))
            found.push_back(index);
    }
    if (!found.empty())
        runner.warn(concat("In condition ", found.front() + 1,
                           found.size() > 1 ? concat(" and ", found.size() - 1, " more") : "", ", ", problem));
}

void warnOfSettings(const SimulationSpec& spec, const TrialRunner& runner)
{
    if (const auto trials = static_cast<double>(spec.study.run().options.trials); trials < 10'000)
        runner.warn(concat("n_sims is ", trials, ", under 10,000, so a power may be off by ",
                           roundedNumber(0.98 / std::sqrt(trials), 2), " through chance alone."));
    if (spec.ignoresInput)
        runner.warn("input was ignored: no truth value is pilot, and task is not analyse.");
}

bool isHarmful(const TrialCondition& condition)
{
    const Rules& rules = condition.design.rules;
    const double side = rules.isHigherBetter[0] ? 1 : -1;
    return condition.design.model.arms == 2 && condition.weakestCriteria().size() == 1 &&
           side * condition.typicalEffect < std::min(side * condition.effectAt(0), 0.0) - condition.finalError();
}

void warnOfOutcomes(const std::vector<TrialCondition>& conditions, const std::vector<Tally>& tallies,
                    const RunOptions& options, const TrialRunner& runner)
{
    const auto warn = [&](const std::function<bool(std::size_t)>& applies, std::string_view problem) {
        warnOf(runner, conditions.size(), applies, problem);
    };
    warn([&](std::size_t i) { return tallies[i][Sum::Judged] == 0; },
         "design.n_total leaves an arm empty or too few patients for the model, so trials decide nothing.");
    warn(
        [&](std::size_t i) {
            return tallies[i][Sum::Judged] > 0 &&
                   conditions[i].design.model.effect.scale < conditions[i].finalError() / 4;
        },
        "the scale of priors.effect is under a quarter of the effect's standard error, so the prior all but decides "
        "the trial. Is it in the outcome's unit?");
    warn([&](std::size_t i) { return needsTooManyEvents(conditions[i]); },
         "design.looks.events ends above design.n_total, so no trial reaches its last target.");
    warn(
        [&](std::size_t i) {
            return !needsTooManyEvents(conditions[i]) &&
                   tallies[i][Sum::Short] > 0.2 * static_cast<double>(options.trials);
        },
        "over a fifth of the trials end before their last events target. More patients or a longer design.follow_up "
        "would reach it.");
    if (std::ranges::all_of(conditions, isHarmful))
        runner.warn(
            "The true effect is on the side that decision.direction calls worse, so the power is low. Is that meant?");
    if (options.engine != PosteriorEngine::Mcmc)
        return;
    const double draws = options.sampler.chains * static_cast<double>(options.sampler.draws);
    warn(
        [&](std::size_t i) {
            return std::ranges::any_of(conditions[i].thresholds.front(),
                                       [draws](double threshold) { return (1 - threshold) * draws < 2; });
        },
        concat("a threshold is nearer to 1 than ", draws, " draws can resolve, so MCMC crosses it too often."));
    warn(
        [&](std::size_t i) {
            return tallies[i][Sum::Divergences] > 1e-3 * draws * static_cast<double>(options.trials);
        },
        "over a thousandth of the draws diverged, so MCMC may be biased.");
}

std::optional<Pilot> readPilot(const SimulationSpec& spec, const TrialRunner& runner, Result& result)
{
    if (!spec.pilot)
        return std::nullopt;
    const PatientData data = readPatients(*spec.pilot, runner.context().stopToken());
    if (data.sets.size() != 1)
        spec.pilotSets.fail(concat("gives ", data.sets.size(), " data sets, but pilot values need exactly one."));
    if (data.sets.front().covariates.size() > 1)
        spec.pilot->covariates.front().fail("that is text of over two levels, and a simulation has one covariate");
    runner.context().progress().warn(data.warnings);
    result.inputs = data.files;
    return Pilot::estimate(data.sets.front(), familyOf(spec.pilot->kind));
}

void calibrateAll(double alpha, std::vector<TrialCondition>& conditions, const RunOptions& options, TrialRunner& runner,
                  Result& result)
{
    const std::vector<Calibration> calibrations = calibrate(conditions, alpha, options, runner);
    RowTable curves;
    for (std::size_t i = 0; i < conditions.size(); ++i) {
        conditions[i].calibrate(calibrations[i].factor);
        for (std::size_t k = 0; i < maxCurves && k < calibrations[i].rates.size(); ++k)
            curves.add({{"condition", static_cast<std::int64_t>(i + 1)},
                        {"threshold", calibrations[i].thresholds[k]},
                        {"p_efficacy_nonbinding", calibrations[i].rates[k]}});
    }
    result.tables["calibration"] = std::move(curves).table();
    warnOf(
        runner, conditions.size(), [&](std::size_t i) { return !isOwnNull(conditions[i]); },
        "the truth is not the design's worst null, so calibrate.alpha is not the type I error there.");
}

/// Replaces `conditions` with those at the sizes found. Returns 1 for each that reached the target power, and 0 for the
/// others.
Integers searchAll(const Study& study, std::vector<TrialCondition>& conditions, const RunOptions& options,
                   TrialRunner& runner, Result& result)
{
    Integers reached;
    RowTable tried;
    conditions.clear();
    for (SearchOutcome& outcome : searchSizes(study, options, runner)) {
        conditions.push_back(std::move(outcome.condition));
        reached.push_back(outcome.reached ? 1 : 0);
        for (const auto& [size, power] : outcome.tried)
            tried.add({{"condition", std::int64_t{std::ssize(reached)}},
                       study.search().isOfEvents ? NamedCell{"events", size, "events"}
                                                 : NamedCell{"n_total", size, "patients"},
                       {"p_efficacy", power}});
    }
    result.tables["search"] = std::move(tried).table();
    warnOf(
        runner, reached.size(), [&](std::size_t i) { return reached[i] == 0; },
        concat("no size in search.", study.search().isOfEvents ? "events" : "n_total",
               " reaches search.power, so the row shows the largest."));
    return reached;
}

} // namespace

std::vector<std::string> SimulationTask::extraFiles() const
{
    if (m_spec.study.run().wantsTypeOneError)
        return {reportFileName, looksFileName, armsFileName, stressFileName};
    return {reportFileName, looksFileName, armsFileName};
}

AnalysisOutput SimulationTask::run(RunContext& context) const
{
    TrialRunner runner(context, m_kernels);
    AnalysisOutput output;
    Result& result = output.result;
    const Stopwatch reading;
    const Study study = m_spec.withPilot(readPilot(m_spec, runner, result));
    output.readSeconds = study.pilot() ? reading.seconds() : 0;
    std::vector<TrialCondition> conditions = study.conditions();
    warnOfSettings(m_spec, runner);

    RunOptions options = study.run().options;
    const std::optional<NamedNetwork> network = m_spec.network();
    if (network) {
        context.progress().warn(network->check(study));
        network->lendTo(options);
    }
    if (const std::optional<double> alpha = study.calibratedAlpha(); alpha && !study.isSearch())
        calibrateAll(*alpha, conditions, options, runner, result);
    const Integers reached = study.isSearch() ? searchAll(study, conditions, options, runner, result) : Integers();
    warnOf(
        runner, conditions.size(), [&](std::size_t i) { return std::isinf(conditions[i].factor); },
        "no threshold below 1 keeps efficacy as rare as alpha.");
    std::vector<Tally> tallies = runner.runWithNonbinding(conditions, options);
    output.items = runner.trials();
    noteComputing(runner, options, output);
    warnOfOutcomes(conditions, tallies, options, runner);

    result.summary = summaryOf(study.run().task, options.engine, conditions.size(), output);
    if (options.engine == PosteriorEngine::Mcmc)
        result.summary["divergences"] =
            std::llround(std::transform_reduce(tallies.begin(), tallies.end(), 0.0, std::plus(),
                                               [](const Tally& tally) { return tally[Sum::Divergences]; }));
    if (network)
        network->recordIn(result);
    if (const std::optional<Pilot>& pilot = study.pilot())
        result.summary["pilot"] = pilot->json();
    if (options.keepsRecords)
        storeTrials(conditions, tallies, result);
    addTables(study, conditions, tallies, runner, result);
    if (study.search().isOfEvents)
        addEvents(conditions, result);
    if (study.isSearch())
        result.table.columns.push_back({"reached", "", reached});
    if (study.calibratedAlpha())
        addFactors(conditions, result);
    if (const std::optional<std::int64_t> trials = study.run().auditTrials)
        audit(conditions, *trials, options, runner, result);
    addReport(result);
    return output;
}

void addTables(const Study& study, const std::vector<TrialCondition>& conditions, const std::vector<Tally>& tallies,
               TrialRunner& runner, Result& result)
{
    const std::vector<TypeOneError> errors = typeOneErrors(study, conditions, tallies, runner);
    result.table = powerTable(study, conditions, tallies, errors);
    result.tables["looks"] = looksTable(conditions, tallies, errors);
    result.tables["arms"] = armsTable(conditions, tallies);
    result.addCsvOf("looks");
    result.addCsvOf("arms");
    if (errors.empty())
        return;
    result.tables["null"] = nullTable(errors);
    result.tables["stress"] = stressTable(conditions, tallies, study.run().options, runner);
    result.summary["stress_trials"] = stressTrials(study.run().options.trials);
    result.addCsvOf("stress");
}

void addEvents(const std::vector<TrialCondition>& conditions, Result& result)
{
    Integers events(conditions.size());
    std::ranges::transform(conditions, events.begin(),
                           [](const TrialCondition& one) { return std::llround(one.looks.back().target); });
    result.table.columns.push_back({"events", "events", std::move(events)});
}

void addFactors(const std::vector<TrialCondition>& conditions, Result& result)
{
    RowTable rows;
    for (std::int64_t number = 0; const TrialCondition& condition : conditions)
        rows.add({{"condition", ++number}, {"factor", condition.factor}});
    result.tables["factors"] = std::move(rows).table();
}

void noteComputing(const TrialRunner& runner, const RunOptions& options, AnalysisOutput& output)
{
    const DeviceRecord& record = runner.context().dispatcher().record();
    output.computeSeconds = record.stageSeconds;
    output.batchItems = record.batchItems;
    output.usedMixedPrecision = options.mixedPrecision && options.network && record.device.kind == DeviceKind::Gpu;
}

Json summaryOf(TaskKind task, PosteriorEngine engine, std::size_t conditions, const AnalysisOutput& output)
{
    return {{"task", nameOf(task)},
            {"engine", nameOf(engine)},
            {"job_format", jobFormat},
            {"conditions", conditions},
            {"trials_per_s", static_cast<double>(output.items) / output.computeSeconds}};
}

} // namespace warpfit::power

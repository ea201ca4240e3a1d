#include "core/analyses/power/tasks/rescore.h"

#include "core/analyses/power/output/power_table.h"
#include "core/analyses/power/output/report.h"
#include "core/analyses/power/output/stored_trials.h"
#include "core/analyses/power/tasks/simulation.h"
#include "core/base/stopwatch.h"
#include "core/base/text.h"
#include "core/io/results/result_file.h"

namespace warpfit::power {
namespace {

void takeStoredMargins(TrialCondition& condition, const std::vector<JobMargin>& stored, const SettingPlace& decision)
{
    const auto said = [](JobMargin margin) {
        return concat(exactNumber(margin.value), margin.isDifference ? " as a difference" : "");
    };
    for (JobMargin& margin : condition.margins) {
        const auto same = std::ranges::find_if(stored, [margin](JobMargin other) {
            return other.isDifference == margin.isDifference &&
                   std::abs(other.value - margin.value) <= 1e-12 * std::abs(other.value);
        });
        if (same == stored.end()) {
            std::vector<std::string> known(stored.size());
            std::ranges::transform(stored, known.begin(), said);
            decision.fail(concat("has the margin ", said(margin),
                                 ", but the stored trials have probabilities only for the margin ", alternatives(known),
                                 ". Simulate again for a new one."));
        }
        margin = *same;
    }
    useMargins(condition, stored);
}

Result readStored(const InputList& input, const std::filesystem::path& path)
{
    if (!isResultFile(path))
        input.fail(
            concat("names ", path.string(), ", but for a rescore must name the result.h5 of a run with store: true."));
    Result stored = readResultFile(path);
    if (stored.summary.value("analysis", "") != "power" || !hasStoredTrials(stored))
        input.fail(
            concat("names ", path.string(), ", which holds no trials. Run a power simulation with store: true first."));
    return stored;
}

} // namespace

AnalysisOutput rescore(const Result& stored, const Node& decision, const Place& source, TrialRunner& runner)
{
    const Stopwatch clock;
    const RescoredStudy rescored = rescoredStudyOf(stored, decision, source.source);
    const Study& study = rescored.study;
    const RunOptions& options = study.run().options;
    if (study.size() != stored.table.rowCount())
        throw InputError(source, "its table does not have a row for each condition of its job.");
    std::vector<TrialCondition> conditions;
    for (std::size_t index = 0; index < study.size(); ++index)
        takeStoredMargins(conditions.emplace_back(conditionIn(stored, study, index, rescored.keepsEfficacy)),
                          storedMargins(stored, index), rescored.decision);
    RunContext& context = runner.context();
    context.progress().warn(rescored.warnings);

    const auto [tallies, checksum] = settleStoredTrials(stored, conditions, options.trials, options.summaries, source,
                                                        context.performance().threads, context.stopToken());
    AnalysisOutput output{.result = {.job = rescored.job, .inputs = {{source.source, checksum}}},
                          .items = options.trials * std::ssize(conditions),
                          .computeSeconds = clock.seconds()};
    output.result.summary = summaryOf(TaskKind::Rescore, options.engine, conditions.size(), output);
    if (const std::optional<Pilot>& pilot = study.pilot())
        output.result.summary["pilot"] = pilot->json();
    output.result.summary["job_format"] = jobFormatOf(stored);
    addTables(study, conditions, tallies, runner, output.result);
    if (std::ranges::count(stored.table.columns, "events", &Column::name) > 0)
        addEvents(conditions, output.result);
    if (rescored.keepsEfficacy && stored.tables.contains("factors"))
        addFactors(conditions, output.result);
    return output;
}

std::vector<std::string> RescoreTask::extraFiles() const
{
    return {reportFileName, looksFileName, armsFileName, stressFileName};
}

AnalysisOutput RescoreTask::run(RunContext& context) const
{
    const std::filesystem::path path = m_spec.input().oneFile("result.h5");
    const Result stored = readStored(m_spec.input(), path);
    context.progress().warn(m_spec.ignoredKeys(stored, path));
    context.dispatcher().selectDevice({});
    TrialRunner runner(context, m_kernels);
    AnalysisOutput output = rescore(stored, m_spec.decision(), {path.string()}, runner);
    output.result.job = m_spec.asRescore(output.result.job, path);
    addReport(output.result);
    return output;
}

} // namespace warpfit::power

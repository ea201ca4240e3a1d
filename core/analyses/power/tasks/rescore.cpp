#include "core/analyses/power/tasks/rescore.h"

#include "core/analyses/power/output/power_table.h"
#include "core/analyses/power/output/stored_trials.h"
#include "core/analyses/power/settings/power_schema.h"
#include "core/analyses/power/tasks/simulation.h"
#include "core/base/stopwatch.h"
#include "core/base/text.h"
#include "core/io/results/result_file.h"

namespace warpfit::power {
namespace {

std::optional<Pilot> pilotOf(const Result& result)
{
    const Json& own = result.summary.at("result");
    return own.contains("pilot") ? std::optional(Pilot::fromJson(own.at("pilot"))) : std::nullopt;
}

/// Whether all that `given` says is so in `stored` too.
bool isPartOf(const Node& given, const Node* stored)
{
    if (given.isMap() && stored && stored->isMap()) {
        return std::ranges::all_of(given.entries, [stored](const Entry& entry) {
            const Entry* other = stored->entry(entry.key);
            return isPartOf(entry.value, other ? &other->value : nullptr);
        });
    }
    return given.isNull() || (stored && sameContent(given, *stored));
}

void takeStoredMargins(TrialCondition& condition, const Numbers& stored, const Settings& settings)
{
    for (const double margin : condition.margins) {
        if (std::ranges::count(stored, margin) == 0) {
            std::vector<std::string> known(stored.size());
            std::ranges::transform(stored, known.begin(), exactNumber);
            settings.fail("decision", concat("has the margin ", margin,
                                             ", but the stored trials have probabilities only for the margin ",
                                             alternatives(known), ". Simulate again for a new one."));
        }
    }
    useMargins(condition, stored);
}

Result readStored(const Settings& settings, const std::filesystem::path& path)
{
    if (!isResultFile(path))
        settings.fail("input", concat("names ", path.string(),
                                      ", but for a rescore must name the result.h5 of a run with store: true."));
    Result stored = readResultFile(path);
    if (stored.summary.value("analysis", "") != "power" || !hasStoredTrials(stored))
        settings.fail("input", concat("names ", path.string(),
                                      ", which holds no trials. Run a power simulation with store: true first."));
    return stored;
}

} // namespace

Settings settingsOf(const Result& result, const std::string& source)
{
    Node job = parseYaml(result.job, source);
    if (const Node* task = job.find("task"); task && task->text == "rescore") {
        job.set("task", Node::plain("simulate"));
        job.set("design.n_total", Node::plain(result.table.column("n_total").text(0)));
    }
    return {std::move(job), powerSchema(), {}};
}

Study studyOf(const Result& result)
{
    return Study(settingsOf(result), pilotOf(result));
}

TrialCondition conditionIn(const Result& result, const Study& study, std::size_t index)
{
    TrialCondition condition = study.condition(index, std::llround(result.table.column("n_total").number(index)));
    if (study.settings().text("task") == "calibrate" || (study.isSearch() && study.settings().has("search.alpha")))
        condition.setTail(static_cast<float>(1 - result.table.column("threshold").number(index)));
    return condition;
}

AnalysisOutput rescore(const Result& stored, const Node& decision, const Place& source, TrialRunner& runner)
{
    const Stopwatch clock;
    const Settings before = settingsOf(stored, source.source);
    const Study study(before.with({{"task", Node::plain("simulate")}, {"decision", decision}}), pilotOf(stored));
    const Settings& settings = study.settings();
    if (study.size() != stored.table.rowCount())
        throw InputError(source, "its table does not have a row for each condition of its job.");
    std::vector<TrialCondition> conditions;
    for (std::size_t index = 0; index < study.size(); ++index)
        takeStoredMargins(conditions.emplace_back(conditionIn(stored, study, index)), storedMargins(stored, index),
                          settings);
    if (higherIsBetter(before) != higherIsBetter(settings) && !settings.has("decision.direction"))
        runner.warn("The stored job had another decision.direction than the default, which the new decision takes.");
    for (const std::string& key : study.variations().keys()) {
        if (key.starts_with("decision."))
            runner.warn(concat("The stored job varies ", key, ", which overrides the new decision."));
    }

    const Dispatcher& dispatcher = runner.dispatcher();
    const auto [tallies, checksum] =
        settleStoredTrials(stored, conditions, settings.integer("n_sims"), settings.flag("summaries"), source,
                           dispatcher.performance().threads, dispatcher.stopToken());
    AnalysisOutput output{.result = {.job = blockYaml(settings.resolved()),
                                     .table = powerTable(study, conditions, tallies),
                                     .tables = {{"looks", looksTable(conditions, tallies)}},
                                     .inputs = {{source.source, checksum}}},
                          .items = settings.integer("n_sims") * std::ssize(conditions),
                          .computeSeconds = clock.seconds()};
    output.result.summary = summaryOf(settings.with({{"task", Node::plain("rescore")}}), conditions.size(), output);
    if (const std::optional<Pilot>& pilot = study.pilot())
        output.result.summary["pilot"] = pilot->json();
    addTypeOneErrors(study, conditions, tallies, runner, output.result);
    return output;
}

AnalysisOutput runRescore(const Settings& settings, TrialRunner& runner)
{
    const std::filesystem::path path = std::filesystem::absolute(settings.files("input").front());
    const Result stored = readStored(settings, path);
    const Settings before = settingsOf(stored, path.string());
    for (const char* key :
         {"model", "engine", "n_sims", "seed", "design", "truth", "priors", "grid", "scenarios", "summaries"}) {
        if (settings.has(key) && !isPartOf(*settings.root().find(key), before.root().find(key)))
            runner.warn(concat(key, " was ignored: a rescore keeps that of the stored job."));
    }
    static_cast<void>(runner.dispatcher().engineFor({}));
    AnalysisOutput output =
        rescore(stored, settings.has("decision") ? *settings.root().find("decision") : Node(), {path.string()}, runner);

    // So that the result describes its own design.
    Node job = parseYaml(output.result.job, path.string());
    job.set("task", Node::plain("rescore"));
    job.set("input", Node::string(path.string()));
    job.set("performance", settings.resolved().child("performance", {}));
    for (const char* key : {"store", "audit", "search", "calibrate"})
        job.remove(key);
    output.result.job = blockYaml(job);
    return output;
}

} // namespace warpfit::power

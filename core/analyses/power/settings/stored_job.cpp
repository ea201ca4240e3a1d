#include "core/analyses/power/settings/stored_job.h"

#include "core/analyses/power/settings/power_schema.h"
#include "core/base/text.h"

namespace warpfit::power {
namespace {

std::optional<Pilot> pilotOf(const Result& result)
{
    const Json& own = result.summary.at("result");
    return own.contains("pilot") ? std::optional(Pilot::fromJson(own.at("pilot"))) : std::nullopt;
}

/// Whether every value in `given` is the same in `stored`.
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

/// In format 1, a calibration gave the first criterion one threshold at all looks, and a boundary at times went by
/// them.
void takeThresholdsOfLooks(const Table& looks, std::size_t index, TrialCondition& condition)
{
    const Numbers numbers = TableRows(looks).numbers("condition");
    auto row = static_cast<std::size_t>(std::ranges::find(numbers, static_cast<double>(index + 1)) - numbers.begin());
    for (std::size_t look = 0; look < condition.looks.size() && row < looks.rowCount(); ++look, ++row) {
        const double threshold = condition.thresholds.front()[look] = looks.column("threshold").number(row);
        condition.looks[look].tailThresholds[0] = threshold < 1 ? static_cast<float>(1 - threshold) : Look::untested;
    }
}

} // namespace

int jobFormatOf(const Result& result)
{
    return result.summary.at("result").value("job_format", 1);
}

TaskKind taskOf(const Result& result)
{
    const std::vector<std::string>& names = powerSchema().find("task")->choices;
    return static_cast<TaskKind>(std::ranges::find(names, result.summary.at("result").at("task").get<std::string>()) -
                                 names.begin());
}

Settings settingsOf(const Result& result, const std::string& source)
{
    Node job = parseYaml(result.job, source);
    if (const Node* task = job.find("task"); task && task->text == "rescore") {
        job.set("task", Node::plain("simulate"));
        job.set("design.n_total", Node::plain(result.table.column("n_total").text(0)));
    }
    return {jobFormatOf(result) == 1 ? fromFirstFormat(std::move(job)) : std::move(job), powerSchema(), {}};
}

Study studyOf(const Result& result)
{
    return Study(settingsOf(result), pilotOf(result), jobFormatOf(result));
}

TrialCondition conditionIn(const Result& result, const Study& study, std::size_t index, bool isCalibrated)
{
    const auto sizeIn = [&](std::string_view name) {
        const auto column = std::ranges::find(result.table.columns, name, &Column::name);
        return column == result.table.columns.end() ? 0 : std::llround(column->number(index));
    };
    TrialCondition condition = study.condition(index, {sizeIn("n_total"), sizeIn("events")});
    if (const auto factors = result.tables.find("factors");
        isCalibrated && factors != result.tables.end() && index < factors->second.rowCount())
        condition.calibrate(factors->second.column("factor").number(index));
    if (const auto looks = result.tables.find("looks");
        isCalibrated && jobFormatOf(result) == 1 && looks != result.tables.end())
        takeThresholdsOfLooks(looks->second, index, condition);
    return condition;
}

RescoredStudy rescoredStudyOf(const Result& stored, const Node& decision, const std::string& source)
{
    const Settings before = settingsOf(stored, source);
    Changes changes{{"task", Node::plain("simulate")}};
    for (const Entry& entry : decision.entries)
        changes.emplace_back("decision." + entry.key, entry.value);
    const Settings settings = before.with(changes);
    RescoredStudy rescored{Study(settings, pilotOf(stored), jobFormatOf(stored)), blockYaml(settings.resolved()),
                           settings.placeOf("decision"), decision.entry("efficacy") == nullptr};
    const Study earlier = studyOf(stored);
    for (std::size_t index = 0; index < std::min(earlier.size(), stored.table.rowCount()); ++index) {
        for (const Study* study : {&earlier, &std::as_const(rescored.study)}) {
            if (const Rules rules = conditionIn(stored, *study, index, false).design.rules; rules.isAdaptive())
                rescored.decision.fail(concat("cannot be rescored with ",
                                              rules.predicts() ? "a predictive rule" : "design.adapt",
                                              ", in this job or the stored one. Simulate again."));
        }
    }
    for (const std::string& key : rescored.study.variations().keys()) {
        if (key.starts_with("decision."))
            rescored.warnings.push_back(concat("The stored job varies ", key, ", which overrides the new decision."));
    }
    return rescored;
}

RescoreSpec::RescoreSpec(const Settings& settings)
    : m_settings(settings), m_input(settings.inputs("input")),
      m_decision(settings.has("decision") ? *settings.root().find("decision") : Node())
{
    if (!settings.has("input") || settings.files("input").size() != 1)
        m_input.fail("must name the one result.h5 to rescore, from a run with store: true.");
}

std::vector<std::string> RescoreSpec::ignoredKeys(const Result& stored, const std::string& path) const
{
    const Settings before = settingsOf(stored, path);
    std::vector<std::string> warnings;
    for (const char* key : {"model", "baseline", "engine", "n_sims", "seed", "design", "truth", "priors", "grid",
                            "scenarios", "summaries"}) {
        if (m_settings.has(key) && !isPartOf(*m_settings.root().find(key), before.root().find(key)))
            warnings.push_back(concat(key, " was ignored: a rescore keeps that of the stored job."));
    }
    return warnings;
}

std::string RescoreSpec::asRescore(const std::string& job, const std::string& path) const
{
    Node root = parseYaml(job, path);
    root.set("task", Node::plain("rescore"));
    root.set("input", Node::string(path));
    root.set("performance", m_settings.resolved().child("performance", {}));
    for (const char* key : {"store", "audit", "search", "calibrate"})
        root.remove(key);
    return blockYaml(root);
}

} // namespace warpfit::power

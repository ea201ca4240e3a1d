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

} // namespace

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
    return {std::move(job), powerSchema(), {}};
}

Study studyOf(const Result& result)
{
    return Study(settingsOf(result), pilotOf(result));
}

TrialCondition conditionIn(const Result& result, const Study& study, std::size_t index)
{
    TrialCondition condition = study.condition(index, std::llround(result.table.column("n_total").number(index)));
    if (study.calibratedAlpha())
        condition.setTail(static_cast<float>(1 - result.table.column("threshold").number(index)));
    return condition;
}

RescoredStudy rescoredStudyOf(const Result& stored, const Node& decision, const std::string& source)
{
    const Settings before = settingsOf(stored, source);
    const Settings settings = before.with({{"task", Node::plain("simulate")}, {"decision", decision}});
    RescoredStudy rescored{Study(settings, pilotOf(stored)), blockYaml(settings.resolved()),
                           settings.placeOf("decision")};
    if (higherIsBetter(before) != higherIsBetter(settings) && !settings.has("decision.direction"))
        rescored.warnings.emplace_back(
            "The stored job had another decision.direction than the default, which the new decision takes.");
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
    for (const char* key :
         {"model", "engine", "n_sims", "seed", "design", "truth", "priors", "grid", "scenarios", "summaries"}) {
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

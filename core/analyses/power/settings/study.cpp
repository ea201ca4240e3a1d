#include "core/analyses/power/settings/study.h"

#include "core/analyses/power/settings/design/combinations.h"
#include "core/analyses/power/settings/design/design_settings.h"
#include "core/analyses/power/settings/design/nulls.h"
#include "core/analyses/power/settings/design/truth_settings.h"
#include "core/base/text.h"

namespace warpfit::power {

SearchSpec searchSpecOf(const Settings& settings)
{
    SearchSpec search{20, 2000, settings.integer("search.step"), settings.has("search.events")};
    const std::string key = search.isOfEvents ? "search.events" : "search.n_total";
    if (!settings.has(key))
        return search;
    if (search.isOfEvents && settings.has("search.n_total"))
        settings.fail(key, "and search.n_total are two searches. Give only one.");
    const Numbers range = settings.numbers(key);
    if (range[0] > range[1])
        refuse(settings.value(key), key, "[low, high], with low at most high");
    search.low = std::llround(range[0]);
    search.high = std::llround(range[1]);
    return search;
}

Study::Study(const Settings& settings, std::optional<Pilot> pilot, int format)
    : m_settings(settings), m_run(runSpecOf(settings)), m_targetPower(settings.number("search.power")),
      m_variations(settings), m_pilot(std::move(pilot)), m_format(format)
{
    if (isSearch()) {
        settings.checkPresence();
        m_search = searchSpecOf(settings);
        m_calibratedAlpha = settings.optionalNumber("search.alpha");
    } else if (m_run.task == TaskKind::Calibrate) {
        m_calibratedAlpha = settings.number("calibrate.alpha");
    }
    if (isSearch() && !m_search.isOfEvents && std::ranges::count(m_variations.keys(), "design.n_total") > 0)
        settings.fail(settings.has("grid") ? "grid" : "scenarios",
                      "cannot vary design.n_total in a search, which finds it. Remove that key.");
}

TrialCondition Study::condition(std::size_t index, TrialSize size) const
{
    if (std::int64_t& searched = m_search.isOfEvents ? size.events : size.patients; searched == 0)
        searched = m_search.high;
    try {
        Settings settings = m_variations.settingsOf(
            index, size.patients == 0 ? Changes() : Changes{{"design.n_total", Node::plain(concat(size.patients))}});
        if (m_format == 1)
            settings = {conditionFromFirstFormat(settings.root()), settings.schema(), {}};
        settings.checkPresence();
        TrialCondition condition;
        readTruth(settings, readSchedule(settings, condition, size.events), m_pilot ? &*m_pilot : nullptr, condition);
        m_decisions.read(settings, condition);
        checkCombination(settings, condition);
        TrialSchedule& schedule = condition.design.schedule;
        schedule.isFixed = schedule.isFixed && !condition.design.rules.isAdaptive();
        if (m_search.isOfEvents && size.events > schedule.patients)
            settings.fail("search.events",
                          concat("goes up to ", size.events, ", but design.n_total is only ", schedule.patients, "."));
        if ((m_run.wantsTypeOneError || (isSearch() && m_calibratedAlpha)) && nullsOf(condition).empty())
            settings.fail("decision.efficacy.difference",
                          "and the control rate add up to a rate outside 0 to 1, so no treatment can fail the margin "
                          "and there is no type I error. Check its sign, and decision.direction.");
        if (m_calibratedAlpha && m_format > 1 && std::ranges::none_of(condition.looks, [](const Look& look) {
                return std::ranges::max(look.calibratedScores) > 0;
            }))
            settings.fail("decision.efficacy",
                          "has no probability above 0.5 at its weakest margin, so there is nothing to calibrate.");
        return condition;
    } catch (const InputError& error) {
        throw m_variations.blamed(error, index);
    }
}

std::vector<TrialCondition> Study::conditions() const
{
    std::vector<TrialCondition> all;
    all.reserve(size());
    for (std::size_t index = 0; index < size(); ++index)
        all.push_back(condition(index));
    return all;
}

DrawnEffect Study::drawnEffect(std::size_t index) const
{
    const Settings settings = m_variations.settingsOf(index);
    const TruthForm& form = formIn(settings, effectForms);
    const Node given = settings.value(form.key);
    return {DesignPrior::read(given.isList() ? given.items.front() : given, form.key, {}), form};
}

std::string Study::nullKey(std::size_t index) const
{
    std::string text;
    for (const auto& [key, value] : m_variations.changesOf(index)) {
        if (std::ranges::count(effectForms, key, &TruthForm::key) == 0 && key != "truth.periods.hazard_ratio")
            text += concat(key, "=", inlineYaml(value), ";");
    }
    return text;
}

bool needsPilot(const Settings& settings)
{
    return std::ranges::any_of(std::array{"truth", "grid", "scenarios"}, [&settings](const char* key) {
        return settings.has(key) && usesPilot(*settings.root().find(key));
    });
}

} // namespace warpfit::power

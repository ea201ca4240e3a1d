#include "core/analyses/power/settings/study.h"

#include "core/analyses/power/settings/design/design_settings.h"
#include "core/analyses/power/settings/design/truth_settings.h"
#include "core/base/text.h"

namespace warpfit::power {

Study::Study(const Settings& settings, std::optional<Pilot> pilot)
    : m_settings(settings), m_run(runSpecOf(settings)), m_targetPower(settings.number("search.power")),
      m_variations(settings), m_pilot(std::move(pilot))
{
    if (isSearch()) {
        settings.checkPresence();
        const Numbers range = settings.numbers("search.n_total");
        if (range[0] > range[1])
            refuse(settings.value("search.n_total"), "search.n_total", "[low, high], with low at most high");
        m_search = {std::llround(range[0]), std::llround(range[1]), settings.integer("search.step")};
        m_calibratedAlpha = settings.optionalNumber("search.alpha");
    } else if (m_run.task == TaskKind::Calibrate) {
        m_calibratedAlpha = settings.number("calibrate.alpha");
    }
    if (isSearch() && std::ranges::count(m_variations.keys(), "design.n_total") > 0)
        settings.fail(settings.has("grid") ? "grid" : "scenarios",
                      "cannot vary design.n_total in a search, which finds it. Remove that key.");
}

TrialCondition Study::condition(std::size_t index, std::int64_t patients) const
{
    if (patients == 0 && isSearch())
        patients = m_search.high;
    try {
        const Settings settings = m_variations.settingsOf(
            index, patients == 0 ? Changes() : Changes{{"design.n_total", Node::plain(concat(patients))}});
        settings.checkPresence();
        TrialCondition condition;
        readTruth(settings, readSchedule(settings, condition), m_pilot ? &*m_pilot : nullptr, condition);
        m_decisions.read(settings, condition);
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
        if (std::ranges::count(effectForms, key, &TruthForm::key) == 0)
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

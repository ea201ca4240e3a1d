#include "core/analyses/power/settings/study.h"

#include "core/analyses/power/settings/design/design_settings.h"
#include "core/analyses/power/settings/design/truth_settings.h"
#include "core/base/text.h"

namespace warpfit::power {

Study::Study(const Settings& settings, std::optional<Pilot> pilot)
    : m_settings(settings), m_variations(settings), m_pilot(std::move(pilot))
{
    if (isSearch() && std::ranges::count(m_variations.keys(), "design.n_total") > 0)
        settings.fail(settings.has("grid") ? "grid" : "scenarios",
                      "cannot vary design.n_total in a search, which finds it. Remove that key.");
}

TrialCondition Study::condition(std::size_t index, std::int64_t patients) const
{
    if (patients == 0 && isSearch())
        patients = std::llround(m_settings.numbers("search.n_total").back());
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

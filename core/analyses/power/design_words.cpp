#include "core/analyses/power/design_words.h"

#include "core/base/text.h"

#include <algorithm>

namespace warpfit::power {
namespace {

/// Reads a job's values as they are to be said: all of them, where the grid varies one.
class Values {
public:
    explicit Values(const Settings& settings) : m_settings(settings), m_grid(settings.root().find("grid")) {}

    [[nodiscard]] bool has(const std::string& key) const { return m_settings.has(key) || varied(key); }

    [[nodiscard]] std::string operator()(const std::string& key, const std::string& fallback = {}) const
    {
        constexpr std::size_t mostListed = 8;
        const Entry* axis = varied(key);
        if (!axis) {
            const Node* given = m_settings.root().find(key);
            return given ? said(*given) : fallback + m_settings.schema().find(key)->fallback;
        }
        std::vector<std::string> values(axis->value.items.size());
        std::ranges::transform(axis->value.items, values.begin(), said);
        return values.size() > mostListed
                   ? concat(values.front(), " … ", values.back(), " (", values.size(), " values)")
                   : alternatives(values);
    }

    [[nodiscard]] const Entry* varied(const std::string& key) const { return m_grid ? m_grid->entry(key) : nullptr; }

    [[nodiscard]] std::int64_t conditions() const
    {
        std::int64_t count = 1;
        for (std::size_t i = 0; m_grid && i < m_grid->entries.size(); ++i)
            count *= std::ssize(m_grid->entries[i].value.items);
        return count;
    }

private:
    static std::string said(const Node& value) { return value.isScalar() ? value.text : inlineYaml(value); }

    const Settings& m_settings;
    const Node* m_grid;
};

std::string ruleInWords(const Settings& settings, const std::string& key, bool above)
{
    if (Values(settings).varied(key))
        return "As the grid gives it.";
    std::vector<Settings> criteria = settings.each(key);
    if (criteria.empty())
        criteria.push_back(settings);
    std::vector<std::string> parts;
    for (const Settings& criterion : criteria) {
        const Values value(criterion);
        if (const std::string probability = value(key + ".probability"); !probability.empty())
            parts.push_back(concat(above ? "above " : "below ", value(key + ".margin"),
                                   " with a posterior probability of at least ", probability));
    }
    return parts.empty() ? "There is no such rule." : concat("The effect is ", join(parts, ", and "), ".");
}

std::string truthInWords(const Values& value, bool binary)
{
    std::string truth = binary ? concat("The log odds ratio is ", value("truth.effect"), ". ")
                               : concat("The difference of means is ", value("truth.effect"),
                                        ", with a residual SD of ", value("truth.sigma"), ". ");
    if (binary) {
        truth += value.has("truth.control_rate")
                     ? concat("The control rate is ", value("truth.control_rate"), ". ")
                     : concat("The control's log odds are ", value("truth.intercept", "0"), ". ");
    }
    return truth + (value.has("truth.covariate") ? concat("A baseline covariate adds ", value("truth.covariate"),
                                                          " for each SD, and the analysis adjusts for it.")
                                                 : "There is no covariate.");
}

} // namespace

Facts designInWords(const Settings& settings)
{
    const Values value(settings);
    const bool binary = settings.text("model") == "binary";
    const bool higher = settings.text("decision.direction") == "higher";
    return {
        {"Trial", concat(value("design.n_total"), " patients are randomized to control and treatment with the weights ",
                         value("design.allocation"), ". The outcome is ", binary ? "yes or no" : "normal",
                         ", and is analysed once, at the end.")},
        {"Truth", truthInWords(value, binary)},
        {"Prior",
         concat("The effect's prior is ", value("priors.effect", binary ? "student_t(3, 0, 1)" : "flat"), ".")},
        {"Efficacy", ruleInWords(settings, "decision.efficacy", higher)},
        {"Futility", ruleInWords(settings, "decision.futility", !higher)},
        {"Simulation",
         concat(counted(settings.integer("n_sims"), "trial"),
                value.conditions() > 1 ? " for each of " + counted(value.conditions(), "condition") : "", ".")}};
}

} // namespace warpfit::power

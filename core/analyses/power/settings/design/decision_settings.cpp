#include "core/analyses/power/settings/design/decision_settings.h"

#include "core/analyses/power/settings/design/boundaries.h"
#include "core/analyses/power/settings/design/model_settings.h"
#include "core/base/text.h"

#include <algorithm>

namespace warpfit::power {
namespace {

const Range probabilityRange = Range::strictlyBetween(0, 1);

/// Throws InputError unless the boundary has exactly the keys of one form of its type.
void checkBoundaryKeys(const Node& node, const std::string& key)
{
    const std::map<std::string, std::vector<std::string>> forms{
        {"obf", {"alpha", "final"}},   {"pocock", {"alpha"}},
        {"hsd", {"alpha and gamma"}},  {"wang_tsiatis", {"alpha and delta", "delta and final"}},
        {"linear", {"end and start"}}, {"power", {"final and rho"}}};
    Setting type{.key = "type", .type = SettingType::Choice};
    for (const auto& [name, keys] : forms)
        type.choices.push_back(name);
    checkKeys(node, key,
              {type,
               {.key = "alpha", .range = probabilityRange},
               {.key = "final", .range = probabilityRange},
               {.key = "start", .range = probabilityRange},
               {.key = "end", .range = probabilityRange},
               {.key = "gamma", .range = {-40, 40}},
               {.key = "delta", .range = {-2, 2}},
               {.key = "rho", .range = {0, 100}}});
    if (!node.find("type"))
        refuse(node, key, concat("given a type: ", type.expectation()));
    std::vector<std::string> given;
    for (const Entry& entry : node.entries) {
        if (entry.key != "type" && !entry.value.isNull())
            given.push_back(entry.key);
    }
    std::ranges::sort(given);
    if (const auto& allowed = forms.at(node.find("type")->text); std::ranges::count(allowed, join(given, " and ")) == 0)
        refuse(node, key, concat("given, beside its type, just ", join(allowed, ", or ")));
}

Boundary boundaryOf(const Node& node, const std::string& key)
{
    checkBoundaryKeys(node, key);
    const auto number = [&node](const char* name) { return numberIn(node, name).value_or(notANumber); };
    return {node.find("type")->text, number("alpha"),
            number("final"),         std::fmax(number("gamma"), std::fmax(number("delta"), number("rho"))),
            number("start"),         number("end")};
}

} // namespace

Numbers DecisionReader::tailThresholdsOf(const Node& probability, const std::string& key,
                                         const std::vector<Look>& looks)
{
    if (probability.isMap()) {
        Numbers times(looks.size());
        std::ranges::transform(looks, times.begin(),
                               [&looks](const Look& look) { return double{look.target} / looks.back().target; });
        const std::pair name(inlineYaml(probability), times);
        if (!m_boundaries.contains(name))
            m_boundaries[name] = boundaryTailThresholds(boundaryOf(probability, key), times);
        return m_boundaries[name];
    }
    if (probability.isList() && probability.items.size() != looks.size())
        refuse(probability, key,
               concat("one number, or a list with a value for each look, of which there are ", looks.size()));
    Numbers tailThresholds;
    for (std::size_t look = 0; look < looks.size(); ++look) {
        const Node& value = probability.isList() ? probability.items[look] : probability;
        tailThresholds.push_back(value.isNull() ? notANumber : 1 - checkedNumber(value, key, probabilityRange));
    }
    return tailThresholds;
}

void DecisionReader::read(const Settings& settings, TrialCondition& condition)
{
    Rules& rules = condition.design.rules;
    rules = {.efficacyCount = 0,
             .higherIsBetter = higherIsBetter(settings),
             .needsAllArms = settings.text("decision.success") == "all"};
    condition.margins.clear();
    condition.thresholds.clear();
    for (const auto& [rule, count] :
         {std::pair{"decision.efficacy", &rules.efficacyCount}, {"decision.futility", &rules.futilityCount}}) {
        const std::vector<Settings> criteria = criteriaOf(settings, rule);
        if (criteria.size() > maxCriteria)
            settings.fail(rule, concat("has ", criteria.size(), " criteria, but the limit is ", maxCriteria, "."));
        for (const Settings& criterion : criteria) {
            const std::string key = concat(rule, ".probability");
            const Node probability = criterion.value(key);
            if (probability.isScalar() && probability.text.empty())
                criterion.fail(key,
                               "is missing. It must be a number above 0 and below 1, a list by look, or a boundary.");
            const int number = rules.criteria();
            Numbers& thresholds =
                condition.thresholds.emplace_back(tailThresholdsOf(probability, key, condition.looks));
            for (std::size_t look = 0; look < thresholds.size(); ++look) {
                condition.looks[look].tailThresholds[number] =
                    std::isnan(thresholds[look]) ? Look::untested : static_cast<float>(thresholds[look]);
                const Node& written = probability.isList() ? probability.items[look] : probability;
                thresholds[look] = parseNumber(written.text).value_or(1 - thresholds[look]);
            }
            const std::string marginKey = concat(rule, ".margin");
            checkEffectSize(criterion.value(marginKey), marginKey, criterion.number(marginKey), condition);
            condition.margins.push_back(criterion.number(marginKey));
            rules.marginOf[number] = static_cast<std::uint8_t>(number);
            ++*count;
        }
    }
    Numbers distinct = condition.margins;
    std::ranges::sort(distinct);
    distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
    useMargins(condition, distinct);
}

bool higherIsBetter(const Settings& settings)
{
    return settings.has("decision.direction") ? settings.text("decision.direction") == "higher"
                                              : settings.text("model") != "survival";
}

std::vector<Settings> criteriaOf(const Settings& settings, const std::string& rule)
{
    std::vector<Settings> criteria = settings.each(rule);
    if (criteria.empty() && rule == "decision.efficacy")
        criteria.push_back(settings);
    return criteria;
}

void useMargins(TrialCondition& condition, const Numbers& margins)
{
    Rules& rules = condition.design.rules;
    for (int i = 0; i < rules.criteria(); ++i)
        rules.marginOf[i] = static_cast<std::uint8_t>(std::ranges::find(margins, condition.margins[rules.marginOf[i]]) -
                                                      margins.begin());
    condition.margins = margins;
    rules.marginCount = static_cast<int>(margins.size());
    std::ranges::transform(margins, rules.margins,
                           [&condition](double margin) { return static_cast<float>(margin / condition.unit); });
}

} // namespace warpfit::power

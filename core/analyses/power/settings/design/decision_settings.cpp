#include "core/analyses/power/settings/design/decision_settings.h"

#include "core/analyses/power/settings/design/boundaries.h"
#include "core/analyses/power/settings/design/design_prior.h"
#include "core/analyses/power/settings/design/expected_course.h"
#include "core/analyses/power/settings/design/model_settings.h"
#include "core/base/text.h"
#include "core/solvers/quantiles.h"

#include <algorithm>
#include <utility>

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

/// A probability for each look, from one number or a list. It is NaN for null.
Numbers byLook(const Node& probability, const std::string& key, std::size_t looks)
{
    if (probability.isList() && probability.items.size() != looks)
        refuse(probability, key,
               concat("one number, or a list with a value for each look, of which there are ", looks));
    Numbers values(looks);
    for (std::size_t look = 0; look < looks; ++look) {
        const Node& value = probability.isList() ? probability.items[look] : probability;
        values[look] = value.isNull() ? notANumber : checkedNumber(value, key, probabilityRange);
    }
    return values;
}

JobMargin marginOf(const Settings& settings, const std::string& rule, const TrialCondition& condition)
{
    using enum Criterion::Scale;
    const Model& model = condition.design.model;
    const auto [scale, given] = criterionOf(settings, rule);
    const std::string key = concat(rule, ".", scaleKeys.at(static_cast<std::size_t>(scale)));
    if (!model.hasControl && scale != Rate)
        settings.fail(rule + ".rate", "is missing. A single arm is compared with a rate, such as 0.2.");
    if (model.hasControl && scale == Rate)
        settings.fail(key, "is for a single arm. Compare arms by a difference or a ratio.");
    if (scale == Difference && !model.hasArmPriors)
        settings.fail(key, "needs priors by arm. Remove priors.effect and priors.intercept, or give a ratio.");
    if (scale == Margin && model.isSurvival() && given >= 0.7)
        settings.fail(key,
                      concat("is ", given, ", which as a log hazard ratio means a hazard ratio of ",
                             roundedNumber(std::exp(given), 3), ". Give the hazard ratio itself as ", rule, ".ratio."));
    if (scale == Difference)
        return {given, given != 0};
    const double value = linked(scale == Margin ? Link::Identity : (scale == Ratio ? Link::Log : Link::Logit), given);
    if (settings.has(key))
        checkEffectSize(settings.value(key), key, value, condition);
    return {value};
}

/// Sets a predictive threshold at each interim look.
void readPredictive(const Settings& settings, const std::string& key, float Look::*threshold, TrialCondition& condition)
{
    const Numbers values = byLook(settings.value(key), key, condition.looks.size());
    for (std::size_t look = 0; look + 1 < values.size(); ++look) {
        if (!std::isnan(values[look]))
            condition.looks[look].*threshold = static_cast<float>(values[look]);
    }
}

void readPredictiveFutility(const Settings& criterion, TrialCondition& condition)
{
    const std::string key = "decision.futility.predictive";
    for (const Entry& entry : entriesOf(criterion.root().find("decision.futility"))) {
        if (entry.key != "predictive" && !entry.value.isNull())
            criterion.fail(key, concat("and ", entry.key,
                                       " are in one criterion. For both to be needed, make decision.futility a list."));
    }
    if (std::exchange(condition.design.rules.predictsFutility, true))
        criterion.fail(key, "is given twice.");
    readPredictive(criterion, key, &Look::futileBelow, condition);
}

/// Marks the thresholds that a calibration multiplies.
void markCalibrated(TrialCondition& condition)
{
    const Rules& rules = condition.design.rules;
    for (const int weakest : condition.weakestCriteria()) {
        for (int criterion = 0; criterion < rules.efficacyCount; ++criterion) {
            if (rules.isHigherBetter[criterion] != rules.isHigherBetter[weakest] ||
                rules.marginOf[criterion] != rules.marginOf[weakest])
                continue;
            for (Look& look : condition.looks) {
                if (const double tail = look.tailThresholds[criterion]; tail >= 0 && tail < 0.5)
                    look.calibratedScores[criterion] = static_cast<float>(-normalQuantile(std::max(tail, 1e-45)));
            }
        }
    }
}

} // namespace

Numbers DecisionReader::tailThresholdsOf(const Node& probability, const std::string& key,
                                         const TrialCondition& condition)
{
    if (!probability.isMap()) {
        Numbers tailThresholds = byLook(probability, key, condition.looks.size());
        std::ranges::transform(tailThresholds, tailThresholds.begin(), [](double value) { return 1 - value; });
        return tailThresholds;
    }
    const std::pair name(inlineYaml(probability), informationFractions(condition));
    if (!m_boundaries.contains(name))
        m_boundaries[name] = boundaryTailThresholds(boundaryOf(probability, key), name.second);
    return m_boundaries[name];
}

void DecisionReader::addCriterion(const Settings& criterion, const std::string& rule, TrialCondition& condition)
{
    Rules& rules = condition.design.rules;
    const std::string key = concat(rule, ".probability");
    const Node probability = criterion.value(key);
    if (probability.isScalar() && probability.text.empty())
        criterion.fail(key, "is missing. It must be a number above 0 and below 1, a list by look, or a boundary.");
    const int number = rules.criteria();
    Numbers& thresholds = condition.thresholds.emplace_back(tailThresholdsOf(probability, key, condition));
    for (std::size_t look = 0; look < thresholds.size(); ++look) {
        condition.looks[look].tailThresholds[number] =
            std::isnan(thresholds[look]) ? Look::untested : static_cast<float>(thresholds[look]);
        const Node& written = probability.isList() ? probability.items[look] : probability;
        thresholds[look] = parseNumber(written.text).value_or(1 - thresholds[look]);
    }
    condition.criteria.push_back(criterionOf(criterion, rule));
    condition.margins.push_back(marginOf(criterion, rule, condition));
    rules.marginOf[number] = static_cast<std::uint8_t>(number);
    rules.isHigherBetter[number] = higherIsBetter(criterion, rule);
}

void DecisionReader::read(const Settings& settings, TrialCondition& condition)
{
    Rules& rules = condition.design.rules;
    rules.efficacyCount = 0;
    rules.needsAllArms = settings.text("decision.success") == "all";
    for (const auto& [rule, count] :
         {std::pair{"decision.efficacy", &rules.efficacyCount}, {"decision.futility", &rules.futilityCount}}) {
        const std::vector<Settings> criteria = criteriaOf(settings, rule);
        if (criteria.size() > maxCriteria)
            settings.fail(rule, concat("has ", criteria.size(), " criteria, but the limit is ", maxCriteria, "."));
        for (const Settings& criterion : criteria) {
            if (settings.has(rule) && settings.root().find(rule)->isList())
                criterion.checkPresence();
            if (criterion.has(concat(rule, ".predictive"))) {
                readPredictiveFutility(criterion, condition);
            } else {
                addCriterion(criterion, rule, condition);
                ++*count;
            }
        }
    }
    rules.stopsAccrual = settings.has("decision.stop_accrual.predictive");
    if (rules.stopsAccrual)
        readPredictive(settings, "decision.stop_accrual.predictive", &Look::stopsAccrualAbove, condition);
    std::vector<JobMargin> distinct = condition.margins;
    std::sort(distinct.begin(), distinct.end());
    distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
    useMargins(condition, distinct);
    markCalibrated(condition);
}

bool higherIsBetter(const Settings& criterion, const std::string& rule)
{
    for (const std::string& key : {rule + ".direction", std::string("decision.direction")}) {
        if (criterion.has(key))
            return criterion.text(key) == "higher";
    }
    return criterion.text("model") != "survival";
}

Criterion criterionOf(const Settings& criterion, const std::string& rule)
{
    std::optional<Criterion> found;
    for (std::size_t scale = 0; scale < scaleKeys.size(); ++scale) {
        const std::string key = concat(rule, ".", scaleKeys.at(scale));
        if (!criterion.has(key))
            continue;
        if (found)
            criterion.fail(key, concat("and ", rule, ".", scaleKeys.at(static_cast<std::size_t>(found->scale)),
                                       " are two forms of one thing. Give only one."));
        found = {static_cast<Criterion::Scale>(scale), criterion.number(key)};
    }
    return found.value_or(Criterion());
}

std::vector<Settings> criteriaOf(const Settings& settings, const std::string& rule)
{
    std::vector<Settings> criteria = settings.each(rule);
    if (criteria.empty() && rule == "decision.efficacy")
        criteria.push_back(settings);
    return criteria;
}

void useMargins(TrialCondition& condition, const std::vector<JobMargin>& margins)
{
    Rules& rules = condition.design.rules;
    for (int i = 0; i < rules.criteria(); ++i)
        rules.marginOf[i] = static_cast<std::uint8_t>(std::ranges::find(margins, condition.margins[rules.marginOf[i]]) -
                                                      margins.begin());
    condition.margins = margins;
    rules.marginCount = static_cast<int>(margins.size());
    std::ranges::transform(margins, rules.margins, [&condition](JobMargin margin) {
        return Margin{static_cast<float>(margin.value / condition.unit), margin.isDifference};
    });
}

} // namespace warpfit::power

#include "core/analyses/power/settings/protocol/rule_text.h"

#include "core/analyses/power/settings/design/decision_settings.h"
#include "core/analyses/power/settings/protocol/protocol_text.h"
#include "core/base/text.h"

namespace warpfit::power {
namespace {

/// What a criterion is about, and its margin, on the scale that the job gives.
std::pair<std::string, std::string> quantityOf(const JobValues& value, const std::string& rule)
{
    const auto outcome = value.settings.choice<OutcomeKind>("model");
    const std::string ratio = outcome == OutcomeKind::Binary ? "odds ratio" : "hazard ratio";
    for (const auto& [key, name] :
         {std::pair{".ratio", ratio}, {".difference", "treated rate less the control's"}, {".rate", "rate"}}) {
        if (value.has(rule + key))
            return {name, value(rule + key)};
    }
    const std::string key = rule + ".margin";
    const double margin = value.settings.optionalNumber(key).value_or(0);
    if (familyOf(outcome) == Family::Linear || value.varies(key))
        return {effectName(outcome), value.has(key) ? value(key) : "0"};
    return {ratio, concat(roundedNumber(std::exp(margin), 3),
                          margin == 0 ? "" : concat(" (", value(key), " as a logarithm)"))};
}

std::string byLook(const JobValues& value, const std::string& key)
{
    const Node levels = value.settings.value(key);
    if (value.varies(key) || !levels.isList())
        return value(key);
    std::vector<std::string> tested;
    const std::size_t looks = levels.items.size() - (key.ends_with("predictive") ? 1 : 0);
    for (std::size_t look = 0; look < looks; ++look) {
        if (!levels.items[look].isNull())
            tested.push_back(concat(levels.items[look].text, " at look ", look + 1));
    }
    return concat(join(tested, ", "), tested.size() < looks ? " (other looks have no test)" : "");
}

std::string ruleInWords(const JobValues& job, const std::string& rule)
{
    if (job.varies(rule))
        return concat("By condition: ", job(rule), ".");
    std::vector<Settings> criteria = job.settings.each(rule);
    if (criteria.empty())
        criteria.push_back(job.settings);
    std::vector<std::string> parts;
    for (const Settings& criterion : criteria) {
        const JobValues value = job.of(criterion);
        const auto [quantity, margin] = quantityOf(value, rule);
        const bool isAbove = higherIsBetter(criterion, rule) == (rule == "decision.efficacy");
        if (rule == "decision.futility" && value.has(rule + ".predictive"))
            parts.push_back(concat("the predictive probability of efficacy at the last look is below ",
                                   byLook(value, rule + ".predictive")));
        else if (!value(rule + ".probability").empty())
            parts.push_back(concat("the ", quantity, " is ", isAbove ? "above " : "below ", margin,
                                   " with a posterior probability of at least ", byLook(value, rule + ".probability")));
    }
    return parts.empty() ? "There is no such rule." : concat("It holds when ", join(parts, ", and "), ".");
}

std::string hypothesesInWords(const JobValues& job)
{
    const std::string rule = "decision.efficacy";
    if (job.varies(rule) || job.varies("decision.direction") || job.varies(rule + ".direction"))
        return "They vary with the condition's efficacy rule.";
    const std::vector<Settings> criteria = criteriaOf(job.settings, rule);
    const auto easeOf = [&](const Settings& criterion) {
        const auto [scale, given] = criterionOf(criterion, rule);
        return (higherIsBetter(criterion, rule) ? -1 : 1) *
               (scale == Criterion::Scale::Ratio ? std::log(given) : given);
    };
    std::array<std::vector<std::string>, 2> sides;
    for (const bool isHigher : {true, false}) {
        const Settings* weakest = nullptr;
        for (const Settings& criterion : criteria) {
            if (higherIsBetter(criterion, rule) == isHigher && (!weakest || easeOf(criterion) > easeOf(*weakest)))
                weakest = &criterion;
        }
        if (weakest) {
            const auto [quantity, margin] = quantityOf(job.of(*weakest), rule);
            sides[0].push_back(concat("the ", quantity, isHigher ? " is at most " : " is at least ", margin));
            sides[1].push_back(concat("the ", quantity, isHigher ? " is above " : " is below ", margin));
        }
    }
    return concat("The null hypothesis is that ", join(sides[0], ", or that "), ". The alternative is that ",
                  join(sides[1], ", and that "), ".");
}

std::string adaptationInWords(const JobValues& value)
{
    const std::string kept =
        " A dropped arm cannot win. Its patients stay in the analysis, and its later places stay empty.";
    if (value.varies("design.adapt"))
        return concat("By condition: ", value("design.adapt"), ".");
    if (value.has("design.adapt.keep_best"))
        return concat("After look ", value.has("design.adapt.at_look") ? value("design.adapt.at_look") : "1",
                      ", the best ", value("design.adapt.keep_best"),
                      " of the treated arms, by the first criterion's probability, go on.", kept);
    if (value.has("design.adapt.drop"))
        return "After each look, an arm for which futility holds is dropped." + kept;
    if (!value.has("design.adapt.allocation"))
        return {};
    return concat("After each look, each later patient's arm is drawn. The control keeps its share, ",
                  value.ifGiven("each treated arm gets ", "design.adapt.min_share", " of the patients, "),
                  "and the rest goes to the treated arms by their posterior chances of being best.");
}

} // namespace

Facts rulesInWords(const JobValues& value)
{
    const Settings& settings = value.settings;
    const bool isCalibrated =
        settings.text("task") == "calibrate" || (settings.text("task") == "search" && settings.has("search.alpha"));
    Facts facts{
        {"Hypotheses", hypothesesInWords(value)},
        {"Efficacy",
         concat(ruleInWords(value, "decision.efficacy"),
                isCalibrated ? " These thresholds were then calibrated; those to use are in the table of looks." : "")},
        {"Futility", ruleInWords(value, "decision.futility")}};
    if (const std::string key = "decision.stop_accrual.predictive"; value.has(key))
        facts.push_back(
            {"End of accrual",
             concat("Enrolment ends when the predictive probability of efficacy with the patients already in is above ",
                    byLook(value, key), ". The final analysis follows when their follow-up is over.")});
    if (const std::string adaptation = adaptationInWords(value); !adaptation.empty())
        facts.push_back({"Adaptation", adaptation});
    return facts;
}

} // namespace warpfit::power

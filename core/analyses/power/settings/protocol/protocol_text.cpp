#include "core/analyses/power/settings/protocol/protocol_text.h"

#include "core/analyses/power/settings/design/model_settings.h"
#include "core/analyses/power/settings/design/truth_settings.h"
#include "core/analyses/power/settings/protocol/rule_text.h"
#include "core/analyses/power/settings/study.h"
#include "core/base/text.h"

#include <numbers>

namespace warpfit::power {
namespace {

/// Such as "1 at first, and 0.6 from 3 months after entry". `origin` follows each time.
std::string byPeriod(const JobValues& value, const std::string& key, const std::string& startsKey,
                     const std::string& origin)
{
    const std::vector<Node> levels = value.settings.value(key).items;
    const std::vector<Node> starts = value.settings.value(startsKey).items;
    if (value.varies(key) || value.varies(startsKey) || levels.size() != starts.size() || levels.size() < 2)
        return concat(value(key), value.ifGiven(", in periods that start at ", startsKey, origin));
    std::string words = concat(levels.front().text, " at first");
    for (std::size_t period = 1; period < levels.size(); ++period)
        words += concat(period + 1 == levels.size() ? ", and " : ", ", levels[period].text, " from ",
                        starts[period].text, origin);
    return words;
}

std::string trialInWords(const JobValues& value)
{
    const bool findsSize = value.settings.text("task") == "search" && !value.has("search.events");
    const std::string size = findsSize ? "The" : value("design.n_total");
    const std::string arms = value("design.allocation", ":");
    const std::string endpoint = value.ifGiven(" The endpoint is ", "labels.endpoint", ".");
    if (arms.find(':') == std::string::npos)
        return concat(size, " patients are all treated, in a single arm.", endpoint);
    const bool hasSeveral = std::ranges::count(arms, ':') > 1 && arms.find(" or ") == std::string::npos;
    const char* const unnamed = hasSeveral ? "control and the treatments" : "control and treatment";
    std::string words = concat(size, " patients are randomized ", arms, " to ",
                               value.has("labels.arms") ? value("labels.arms", " and ") : unnamed, ", by ",
                               value("design.randomization"), " randomization.");
    if (hasSeveral)
        words += value("decision.success") == "all"
                     ? " Success needs every treated arm, and one futile arm ends the trial."
                     : " One effective arm is a success, and futility needs every treated arm.";
    return words + endpoint;
}

std::string looksInWords(const JobValues& value)
{
    if (value.varies("design.looks"))
        return concat("The looks are ", value("design.looks"), ".");
    const bool isSurvival = value.settings.text("model") == "survival";
    const std::string later = concat(value.ifGiven("", "design.follow_up", value.timeUnit()), " after ");
    std::string looks = isSurvival ? value.ifGiven(later + "the fractions ", "design.looks.fractions",
                                                   " of the patients, not of the events, have entered") +
                                         value.ifGiven(later, "design.looks.patients", " patients have entered")
                                   : value.ifGiven("at ", "design.looks.fractions", " of the outcomes") +
                                         value.ifGiven("after ", "design.looks.patients", " outcomes");
    looks +=
        value.ifGiven(value.has("search.events") ? "at events in the proportions " : "after ", "design.looks.events",
                      value.has("search.events") ? " (the table of looks has the numbers found)" : " events") +
        value.ifGiven("at the times ", "design.looks.times", value.timeUnit());
    if (looks.empty())
        return value.has("search.events") ? "The trial is analysed once, when it has its events."
                                          : "The trial is analysed once, at its end.";
    return concat("The trial is analysed ", looks, ", and stops when a rule first holds.");
}

std::string timingInWords(const JobValues& value)
{
    const std::string unit = value.timeUnit();
    std::string words = value.ifGiven("Time is in ", "labels.time_unit", ". ");
    if (value.has("design.accrual.rate"))
        words += concat("Accrual is ", value("design.accrual.pattern"), ". Its rate, in patients a unit of time, is ",
                        byPeriod(value, "design.accrual.rate", "design.accrual.from", unit + " after the start"), ". ");
    words += value.settings.text("model") == "survival"
                 ? value.ifGiven("The trial ends at the latest ", "design.follow_up", unit + " after the last entry. ")
                 : value.ifGiven("An outcome arrives ", "design.follow_up", unit + " after entry. ");
    words += value.ifGiven(
        "A share of ", "design.dropout.proportion",
        concat(" drops out within ",
               value.has("design.dropout.by") ? concat(value("design.dropout.by"), unit, " of entry") : "the follow-up",
               ", and is not replaced. "));
    words += value.ifGiven("Patients drop out at a hazard of ", "design.dropout.hazard", ", and are not replaced. ");
    return words + looksInWords(value);
}

/// Whether a true value has a design prior in any condition.
bool isDrawn(const JobValues& value)
{
    return std::ranges::any_of(value.settings.schema().settings(), [&value](const Setting* setting) {
        return setting->key.starts_with("truth.") &&
               inlineYaml(Node::list(value.all(setting->key))).find('(') != std::string::npos;
    });
}

std::string truthInWords(const JobValues& value)
{
    const Settings& settings = value.settings;
    std::string words;
    for (const std::span<const TruthForm> forms :
         {std::span<const TruthForm>(effectForms), std::span<const TruthForm>(interceptForms)}) {
        for (const TruthForm& form : forms)
            words += value.ifGiven(
                concat("The ",
                       &form == effectForms.data() ? effectName(settings.choice<OutcomeKind>("model")) : form.words,
                       " is "),
                form.key, concat(form.link == Link::MedianToLogHazard ? value.timeUnit() : "", ". "));
    }
    for (const auto& [key, name] : {std::pair{"truth.periods.hazard_ratio", "hazard ratio"},
                                    {"truth.periods.control_hazard", "controls' hazard"}}) {
        if (value.has(key))
            words += concat("The ", name, " is ",
                            byPeriod(value, key, "truth.periods.from", value.timeUnit() + " after entry"), ". ");
    }
    if (settings.text("model") == "survival" && !value.has("truth.periods.control_hazard") &&
        !value.varies("truth.periods"))
        words += value.has("truth.shape")
                     ? value.ifGiven("The controls' survival is Weibull, of shape ", "truth.shape", ". ")
                     : "The controls' survival is exponential. ";
    words += value.varies("truth.periods") ? value.ifGiven("The periods are ", "truth.periods", ". ") : "";
    words +=
        value.ifGiven("A share of ", "truth.cured", " of the controls is cured, and that survival is of the others. ");
    if (familyOf(settings) == Family::Linear)
        words += concat("The residual SD is ", value("truth.sigma"), ". ");
    words += value.ifGiven("A baseline covariate adds ", "truth.covariate",
                           " for each SD, and the analysis adjusts for it. ");
    if (isDrawn(value))
        words += "A distribution is drawn from once for each trial, so the power is an assurance.";
    return std::string(trimmed(words));
}

std::string priorsInWords(const JobValues& value)
{
    const Settings first = value.first();
    const auto prior = [&](const std::string& name) {
        return value.has("priors." + name) ? value("priors." + name) : priorText(first, name);
    };
    const bool isReal = first.text("task") == "analyse";
    const Family family = familyOf(first);
    std::string words;
    if (hasArmPriors(first) || value.has("priors.control") || value.has("priors.treated")) {
        const char* const level = family == Family::Linear ? "mean" : "rate";
        const bool hasControl = isReal ? first.has("columns.arm") : first.numbers("design.allocation").size() > 1;
        words = concat(hasControl ? concat("Control ", level, ": ", prior("control"), ". ") : "", "Treated ", level,
                       ": ", prior("treated"), ".");
    } else {
        words = concat("Effect: ", prior("effect"), ".",
                       family == Family::Cox ? " The baseline hazard is left free."
                                             : concat(" Intercept, at the patients' mean: ", prior("intercept"), "."));
    }
    if (value.has(isReal ? "columns.covariate" : "truth.covariate"))
        words += concat(" Covariate: ", prior("covariate"),
                        family == Family::Linear && !value.has("priors.covariate")
                            ? "."
                            : (isReal && value.has("priors.covariate") ? " per unit." : " per SD."));
    return words + (family == Family::Linear ? concat(" Residual SD: ", prior("sigma"), ".") : "");
}

std::string taskInWords(const JobValues& value)
{
    const Settings& settings = value.settings;
    const auto conditions = static_cast<std::int64_t>(value.conditions());
    std::string words = concat(counted(settings.integer("n_sims"), "trial"),
                               conditions > 1 ? " for each of " + counted(conditions, "condition") : "", ".");
    const std::string calibrated = " The efficacy thresholds are scaled so that, with futility ignored, ";
    if (settings.text("task") == "calibrate")
        words += concat(calibrated, "a share of ", settings.text("calibrate.alpha"), " of the trials show efficacy.");
    if (settings.text("task") == "search") {
        const SearchSpec range = searchSpecOf(settings);
        words += concat(" The number of ", range.isOfEvents ? "events" : "patients", " is the smallest from ",
                        range.low, " to ", range.high, ", in steps of ", range.step, ", with a power of ",
                        percent(settings.number("search.power")), ".");
        words += value.ifGiven(calibrated + "the type I error is ", "search.alpha", ".");
    }
    return words;
}

Facts trainingInWords(const JobValues& value)
{
    const Settings& settings = value.settings;
    return {{"Network", concat("It gives the posterior of the ", effectName(settings.choice<OutcomeKind>("model")),
                               " in two-arm trials of ", value("neural.n_total", " to "),
                               " patients, of whom 10% to 90% are treated, ",
                               settings.has("truth.covariate") ? "adjusted for a covariate" : "with no covariate",
                               familyOf(settings) == Family::Linear
                                   ? concat(", where the residual SD is ", value("neural.sigma", " to "))
                                   : "",
                               ".")},
            {"Priors", priorsInWords(value)},
            {"Training", concat(counted(settings.integer("neural.steps"), "step"),
                                ", each on 1,024 trials that are simulated from the priors.")}};
}

std::string dataInWords(const JobValues& value)
{
    return concat("The ", value.settings.text("model"), " outcome ", value("columns.outcome"),
                  value.ifGiven(" (", "labels.endpoint", ")"),
                  value.has("columns.arm") ? concat(" of each arm in ", value("columns.arm"),
                                                    " is compared with that of ", value("columns.control"))
                                           : " is that of a single arm",
                  value.ifGiven(", adjusted for ", "columns.covariate", ""),
                  value.ifGiven(", for each value of ", "columns.by", ""), ".",
                  value.ifGiven(" This is look ", "look", " of the plan."));
}

std::string survivalInWords(const TrialCondition& condition)
{
    const SurvivalShape& shape = condition.design.truth.survival;
    std::vector<std::string> ratios;
    for (int period = 0; period < shape.periods; ++period) {
        if (std::string ratio = roundedNumber(std::exp(condition.typicalEffect + shape.logRatios[period]), 3);
            ratios.empty() || ratio != ratios.back())
            ratios.push_back(std::move(ratio));
    }
    const double median = std::numbers::ln2 / std::exp(condition.typicalIntercept);
    const bool hasMedians = ratios.size() == 1 && shape.cured == 0 && !shape.hasHazards;
    return concat("hazard ratio ", join(ratios, " and then "),
                  hasMedians ? concat(", median ", roundedNumber(median, 3), " to ",
                                      roundedNumber(median * std::exp(-condition.typicalEffect / shape.weibull), 3))
                             : "");
}

} // namespace

TrialLabels::TrialLabels(const Settings& settings)
    : title(settings.has("labels.title") ? settings.text("labels.title") : ""),
      timeUnit(settings.has("labels.time_unit") ? settings.text("labels.time_unit") : "")
{
    for (const Node& name : settings.value("labels.arms").items)
        m_arms.push_back(name.text);
}

std::string TrialLabels::arm(int number, const Model& model) const
{
    if (const auto place = static_cast<std::size_t>(model.hasControl ? number : 0); place < m_arms.size())
        return m_arms[place];
    return number == 0 ? "Control" : (model.arms == 2 ? "Treated" : concat("Treated ", number));
}

std::string effectName(OutcomeKind outcome)
{
    constexpr std::array names{"difference of means", "difference of mean logits", "log odds ratio",
                               "log hazard ratio"};
    return names.at(static_cast<std::size_t>(outcome));
}

Facts designInWords(const Settings& settings)
{
    const std::string task = settings.text("task");
    const JobValues value(settings);
    if (task == "rescore")
        return {
            {"Trials", concat("Those stored in ", value("input"), " are decided again, by the rules in decision.")}};
    if (task == "train")
        return trainingInWords(value);
    Facts facts;
    if (task == "analyse")
        facts.push_back({"Data", dataInWords(value)});
    else
        facts = {{"Trial", trialInWords(value)}, {"Course", timingInWords(value)}, {"Truth", truthInWords(value)}};
    facts.push_back({"Priors", priorsInWords(value)});
    std::ranges::move(rulesInWords(value), std::back_inserter(facts));
    if (task != "analyse")
        facts.push_back({"Simulation", taskInWords(value)});
    return facts;
}

std::string effectInWords(const TrialCondition& condition)
{
    const Model& model = condition.design.model;
    const auto rate = [](double level) { return percent(1 / (1 + std::exp(-level))); };
    if (model.family != Family::Logistic)
        return model.isSurvival() ? survivalInWords(condition) : "";
    if (!model.hasControl)
        return "rate " + rate(condition.typicalEffect);
    return concat("odds ratio ", roundedNumber(std::exp(condition.typicalEffect), 3), ", rate ",
                  rate(condition.typicalIntercept), " to ", rate(condition.typicalIntercept + condition.typicalEffect));
}

std::string marginInWords(const TrialCondition& condition, int criterion)
{
    const auto [scale, given] = condition.criteria[criterion];
    const Model& model = condition.design.model;
    if (scale == Criterion::Scale::Difference || scale == Criterion::Scale::Rate)
        return concat(scale == Criterion::Scale::Rate ? "rate " : "rate difference ", percent(given, 2));
    if (model.family == Family::Linear)
        return concat("difference ", given);
    return concat(model.isSurvival() ? "hazard" : "odds", " ratio ",
                  roundedNumber(scale == Criterion::Scale::Ratio ? given : std::exp(given), 4));
}

double effectiveSampleSize(const ArmPrior& prior, Family family)
{
    const bool isBeta = family == Family::Logistic;
    double mean = 0;
    double squares = 0;
    for (const ArmPrior::Component& part : std::span(prior.components, prior.count)) {
        const double own = isBeta ? double{part.a} / (part.a + part.b) : part.a;
        mean += part.weight * own;
        squares +=
            part.weight * (own * own + (isBeta ? own * (1 - own) / (part.a + part.b + 1) : square(double{part.b})));
    }
    const double variance = prior.count == 1 && !isBeta ? square(double{prior.components[0].b}) : squares - mean * mean;
    return isBeta ? mean * (1 - mean) / variance - 1 : 1 / variance;
}

std::string percent(double share, int decimals)
{
    const double scale = std::pow(10, decimals);
    return std::isnan(share) ? "" : concat(std::round(100 * scale * share) / scale, "%");
}

std::string thresholdText(double threshold)
{
    if (std::isnan(threshold))
        return "not tested";
    const double scale = std::pow(10, std::clamp(2 - std::floor(std::log10(1 - threshold)), 4.0, 15.0));
    return exactNumber(std::ceil(threshold * scale - 1e-4) / scale);
}

} // namespace warpfit::power

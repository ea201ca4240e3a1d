#include "core/analyses/power/settings/protocol_text.h"

#include "core/analyses/power/settings/design/model_settings.h"
#include "core/analyses/power/settings/design/truth_settings.h"
#include "core/analyses/power/settings/study.h"
#include "core/base/text.h"
#include "core/base/version.h"

#include <numbers>

namespace warpfit::power {
namespace {

std::string boundaryInWords(const Node& boundary)
{
    const std::map<std::string, std::string> names{{"obf", "O'Brien-Fleming"},
                                                   {"pocock", "Pocock"},
                                                   {"hsd", "Hwang-Shih-DeCani"},
                                                   {"wang_tsiatis", "Wang-Tsiatis"}};
    std::string type;
    std::vector<std::string> numbers;
    for (const Entry& entry : boundary.entries) {
        if (entry.key == "type")
            type = entry.value.text;
        else
            numbers.push_back(concat(entry.key == "alpha" ? "one-sided alpha" : entry.key, " ", entry.value.text));
    }
    const bool spends = boundary.find("alpha") && type != "wang_tsiatis";
    return concat("the ", names.contains(type) ? names.at(type) : type, spends ? " spending" : "", " boundary (",
                  join(numbers, ", "), ")");
}

/// Gives a job's values as text for sentences. For a key that varies it lists all the values.
class Values {
public:
    Values(const Settings& settings, const Variations& variations) : m_settings(settings), m_variations(variations) {}

    [[nodiscard]] bool varies(const std::string& key) const { return std::ranges::count(m_variations.keys(), key) > 0; }
    [[nodiscard]] bool has(const std::string& key) const { return m_settings.has(key) || varies(key); }

    /// Whether any of the key's values is written as a distribution is.
    [[nodiscard]] bool hasCall(const std::string& key) const
    {
        const Node values = Node::list(varies(key) ? m_variations.valuesOf(key) : std::vector{m_settings.value(key)});
        return inlineYaml(values).find('(') != std::string::npos;
    }

    /// The items of a list are joined by `separator`.
    [[nodiscard]] std::string operator()(const std::string& key, const std::string& separator = ", ") const
    {
        constexpr std::size_t maxListed = 8;
        if (!varies(key))
            return said(m_settings.value(key), separator);
        std::vector<std::string> values;
        for (const Node& value : m_variations.valuesOf(key))
            values.push_back(value.isList() && separator == ", " ? concat("(", said(value, separator), ")")
                                                                 : said(value, separator));
        return values.size() > maxListed ? concat(values.front(), " … ", values.back(), " (", values.size(), " values)")
                                         : alternatives(values);
    }

    /// "`before`value`after`", or nothing if the job does not give the key.
    [[nodiscard]] std::string ifGiven(const std::string& before, const std::string& key, const std::string& after) const
    {
        return has(key) ? concat(before, (*this)(key), after) : "";
    }

private:
    static std::string said(const Node& value, const std::string& separator)
    {
        if (value.isMap())
            return value.find("type") ? boundaryInWords(value) : inlineYaml(value);
        if (!value.isList())
            return value.isNull() ? "none" : (value.text == "pilot" ? "the pilot data's estimate" : value.text);
        std::vector<std::string> items(value.items.size());
        std::ranges::transform(value.items, items.begin(), [](const Node& item) { return said(item, ", "); });
        return join(items, separator);
    }

    const Settings& m_settings;
    const Variations& m_variations;
};

std::string ruleInWords(const Settings& settings, const Variations& variations, const std::string& key, bool above)
{
    if (const Values value(settings, variations); value.varies(key))
        return concat("By condition: ", value(key), ".");
    std::vector<Settings> criteria = settings.each(key);
    if (criteria.empty())
        criteria.push_back(settings);
    std::vector<std::string> parts;
    for (const Settings& criterion : criteria) {
        const Values value(criterion, variations);
        std::string probability = value(key + ".probability");
        if (probability.empty())
            continue;
        if (!value.varies(key + ".probability") && criterion.value(key + ".probability").isList())
            probability += ", look by look";
        if (parts.empty() && key == "decision.efficacy" &&
            (settings.text("task") == "calibrate" ||
             (settings.text("task") == "search" && settings.has("search.alpha"))))
            probability = "the calibrated threshold";
        const double margin = criterion.number(key + ".margin");
        const bool isRatio = familyOf(settings) != Family::Linear && margin != 0 && !value.varies(key + ".margin");
        parts.push_back(concat(above ? "above " : "below ", value(key + ".margin"),
                               isRatio ? concat(" (a ratio of ", roundedNumber(std::exp(margin), 3), ")") : "",
                               " with a posterior probability of at least ", probability));
    }
    return parts.empty()
               ? "There is no such rule."
               : concat("The ", effectName(settings.choice<OutcomeKind>("model")), " is ", join(parts, ", and "), ".");
}

Variations variationsOf(const Settings& settings)
{
    const std::string task = settings.text("task");
    return Variations(task == "analyse" || task == "rescore" || task == "train"
                          ? settings.with({{"grid", {}}, {"scenarios", {}}})
                          : settings);
}

std::string trialInWords(const Settings& settings, const Values& value)
{
    const std::string size =
        settings.text("task") == "search" ? concat("From ", value("search.n_total", " to ")) : value("design.n_total");
    const std::string arms = value("design.allocation", ":");
    std::string words = concat(size, " patients are randomized ", arms, " to control and treatment, by ",
                               value("design.randomization"), " randomization.");
    if (std::ranges::count(arms, ':') > 1 && arms.find(" or ") == std::string::npos)
        words += value("decision.success") == "all"
                     ? " Success needs every treated arm, and one futile arm ends the trial."
                     : " One effective arm is a success, and futility needs every treated arm.";
    return words;
}

std::string timingInWords(const Settings& settings, const Values& value)
{
    std::string words =
        value.ifGiven("", "design.accrual.rate",
                      concat(" patients enter in each unit of time (", value("design.accrual.pattern"), " accrual). "));
    words += settings.text("model") == "survival"
                 ? value.ifGiven("All are followed until ", "design.follow_up", " after the last entry. ")
                 : value.ifGiven("An outcome arrives ", "design.follow_up", " after entry. ");
    words += value.ifGiven("A share of ", "design.dropout.proportion",
                           " drops out within the follow-up, and is not replaced. ");
    words += value.ifGiven("Patients drop out at a hazard of ", "design.dropout.hazard", ", and are not replaced. ");
    const std::string looks = value.ifGiven("at ", "design.looks.fractions", " of the outcomes") +
                              value.ifGiven("after ", "design.looks.patients", " outcomes") +
                              value.ifGiven("after ", "design.looks.events", " events") +
                              value.ifGiven("at the times ", "design.looks.times", "");
    if (value.varies("design.looks"))
        return concat(words, "The looks are ", value("design.looks"), ".");
    return words + (looks.empty() ? "The trial is analysed once, at its end."
                                  : concat("The trial is analysed ", looks, ", and stops when a rule first holds."));
}

/// Whether a true value has a design prior in any condition.
bool isDrawn(const Settings& settings, const Values& value)
{
    return std::ranges::any_of(settings.schema().settings(), [&value](const Setting* setting) {
        return setting->key.starts_with("truth.") && value.hasCall(setting->key);
    });
}

std::string truthInWords(const Settings& settings, const Values& value)
{
    std::string words;
    for (const std::span<const TruthForm> forms :
         {std::span<const TruthForm>(effectForms), std::span<const TruthForm>(interceptForms)}) {
        for (const TruthForm& form : forms)
            words += value.ifGiven(
                concat("The ",
                       &form == effectForms.data() ? effectName(settings.choice<OutcomeKind>("model")) : form.words,
                       " is "),
                form.key, ". ");
    }
    if (familyOf(settings) == Family::Linear)
        words += concat("The residual SD is ", value("truth.sigma"), ". ");
    words += value.ifGiven("A baseline covariate adds ", "truth.covariate",
                           " for each SD, and the analysis adjusts for it. ");
    if (isDrawn(settings, value))
        words += "A distribution is drawn from once for each trial, so the power is an assurance.";
    return std::string(trimmed(words));
}

std::string priorsInWords(const Settings& settings, const Values& value)
{
    const auto prior = [&](const std::string& name) {
        return value.varies("priors." + name) ? value("priors." + name) : priorText(settings, name);
    };
    const bool hasCovariate = value.has(settings.text("task") == "analyse" ? "columns.covariate" : "truth.covariate");
    return concat("Effect: ", prior("effect"), ". Intercept, at the patients' mean: ", prior("intercept"), ".",
                  hasCovariate ? concat(" Covariate: ", prior("covariate"), ".") : "",
                  familyOf(settings) == Family::Linear ? concat(" Residual SD: ", prior("sigma"), ".") : "");
}

std::string taskInWords(const Settings& settings, const Variations& variations)
{
    const auto conditions = static_cast<std::int64_t>(variations.count());
    std::string words = concat(counted(settings.integer("n_sims"), "trial"),
                               conditions > 1 ? " for each of " + counted(conditions, "condition") : "", ".");
    const std::string calibrated =
        " The efficacy threshold is the lowest that keeps the type I error, futility ignored, at or under ";
    if (settings.text("task") == "calibrate")
        words += concat(calibrated, settings.text("calibrate.alpha"), ".");
    if (settings.text("task") == "search") {
        words += concat(" The size is the smallest, in steps of ", settings.text("search.step"), ", with a power of ",
                        percent(settings.number("search.power")), ".");
        words += settings.has("search.alpha") ? concat(calibrated, settings.text("search.alpha"), ".") : "";
    }
    return words;
}

std::string engineInWords(const Settings& settings)
{
    if (settings.text("engine") == "mcmc") {
        return concat("Each posterior was sampled by the No-U-Turn sampler (Hoffman and Gelman 2014), with ",
                      counted(settings.integer("mcmc.chains"), "chain"), " of ",
                      groupedNumber(settings.integer("mcmc.draws")), " draws after ",
                      groupedNumber(settings.integer("mcmc.warmup")), " warm-up iterations.");
    }
    if (settings.text("engine") == "neural")
        return "Posteriors were approximated by a mixture density network (Bishop 1994) that had been trained on "
               "trials simulated from the priors, and had passed simulation-based calibration (Talts et al. 2018).";
    if (familyOf(settings) == Family::Linear)
        return "Posterior probabilities were computed without sampling, to within 0.001: in closed form where one "
               "exists, and otherwise by numerical integration or the r* approximation (DiCiccio and Martin 1991).";
    return "Posterior probabilities were computed without sampling, to within 0.004, by the third-order r* "
           "approximation (DiCiccio and Martin 1991), and by numerical integration where events were few or a prior "
           "narrow.";
}

} // namespace

std::string effectName(OutcomeKind outcome)
{
    constexpr std::array names{"difference of means", "difference of mean logits", "log odds ratio",
                               "log hazard ratio"};
    return names.at(static_cast<std::size_t>(outcome));
}

Facts designInWords(const Settings& settings)
{
    const std::string task = settings.text("task");
    const Variations variations = variationsOf(settings);
    const Values value(settings, variations);
    const bool higher = higherIsBetter(settings);
    const Fact efficacy{"Efficacy", ruleInWords(settings, variations, "decision.efficacy", higher)};
    const Fact futility{"Futility", ruleInWords(settings, variations, "decision.futility", !higher)};
    const Fact priors{"Priors", priorsInWords(settings, value)};
    if (task == "rescore")
        return {
            {"Trials", concat("Those stored in ", value("input"), " are decided again, by the rules in decision.")}};
    if (task == "train") {
        return {{"Network", concat("It gives the posterior of the ", effectName(settings.choice<OutcomeKind>("model")),
                                   " in two-arm trials of ", value("neural.n_total", " to "),
                                   " patients, of whom 10% to 90% are treated, ",
                                   settings.has("truth.covariate") ? "adjusted for a covariate" : "with no covariate",
                                   familyOf(settings) == Family::Linear
                                       ? concat(", where the residual SD is ", value("neural.sigma", " to "))
                                       : "",
                                   ".")},
                priors,
                {"Training", concat(counted(settings.integer("neural.steps"), "step"),
                                    ", each on 1,024 trials that are simulated from the priors.")}};
    }
    if (task == "analyse") {
        return {{"Data", concat("The ", settings.text("model"), " outcome ", value("columns.outcome"),
                                " of each arm in ", value("columns.arm"), " is compared with that of ",
                                value("columns.control"), value.ifGiven(", adjusted for ", "columns.covariate", ""),
                                value.ifGiven(", for each value of ", "columns.by", ""), ".")},
                priors,
                {"Probability",
                 concat("That the ", effectName(settings.choice<OutcomeKind>("model")), " is ",
                        higher ? "above " : "below ",
                        criteriaOf(settings, "decision.efficacy").front().text("decision.efficacy.margin"), ".")}};
    }
    return {{"Trial", trialInWords(settings, value)},
            {"Course", timingInWords(settings, value)},
            {"Truth", truthInWords(settings, value)},
            priors,
            efficacy,
            futility,
            {"Simulation", taskInWords(settings, variations)}};
}

std::string methodsInWords(const Settings& settings)
{
    const std::map<std::string, std::string> models{
        {"continuous", "linear regression of the outcome"},
        {"proportion", "linear regression of the logit of the outcome"},
        {"binary", "logistic regression of the outcome"},
        {"survival", "exponential proportional-hazards regression of the survival time"}};
    const bool isReal = settings.text("task") == "analyse";
    const Variations variations = variationsOf(settings);
    const bool hasCovariate = Values(settings, variations).has(isReal ? "columns.covariate" : "truth.covariate");
    const std::string analysis =
        concat("a Bayesian ", models.at(settings.text("model")), " on the arm",
               hasCovariate ? " and a baseline covariate" : "",
               ", with independent priors that did not depend on the data. ", engineInWords(settings));
    if (settings.text("task") == "train")
        return concat(
            "A mixture density network (Bishop 1994) for a Bayesian ", models.at(settings.text("model")),
            " was trained with Warpfit ", version(), " (seed ", settings.text("seed"),
            ") by Adam, and checked by simulation-based calibration (Talts et al. 2018) on 100,000 fresh trials.");
    if (isReal)
        return concat("The data were analysed with Warpfit ", version(), " by ", analysis,
                      " Intervals are equal-tailed. Patients with a missing value were left out.");
    return concat(
        "Operating characteristics were estimated by simulation with Warpfit ", version(), " (seed ",
        settings.text("seed"), "), from ", counted(settings.integer("n_sims"), "trial"),
        " for each condition, which gives a probability a Monte Carlo standard error of at most ",
        roundedNumber(0.5 / std::sqrt(settings.number("n_sims")), 2),
        ". At each look, the data that were available by then were analysed by ", analysis,
        " A trial was settled at the first look at which a rule held, and power is the share of trials that were "
        "settled for efficacy. ",
        "Type I error is that share with every true effect at the efficacy margin and the futility rule ignored.");
}

std::string effectInWords(const TrialCondition& condition)
{
    const Family family = condition.design.model.family;
    const auto said = [family](double level) {
        return family == Family::Logistic ? percent(1 / (1 + std::exp(-level)))
                                          : roundedNumber(std::numbers::ln2 / std::exp(level), 3);
    };
    if (family == Family::Linear)
        return {};
    return concat(family == Family::Logistic ? "odds" : "hazard", " ratio ",
                  roundedNumber(std::exp(condition.typicalEffect), 3),
                  family == Family::Logistic ? ", rate " : ", median ", said(condition.typicalIntercept), " to ",
                  said(condition.typicalIntercept + condition.typicalEffect));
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

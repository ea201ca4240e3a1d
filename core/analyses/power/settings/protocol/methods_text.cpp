#include "core/analyses/power/settings/protocol/methods_text.h"

#include "core/analyses/power/settings/design/decision_settings.h"
#include "core/analyses/power/settings/design/model_settings.h"
#include "core/analyses/power/settings/protocol/job_values.h"
#include "core/base/text.h"
#include "core/base/version.h"

namespace warpfit::power {
namespace {

/// Each citation, with its reference.
constexpr std::array<std::array<const char*, 2>, 11> sources{{
    {"Bishop 1994", "Bishop CM (1994). Mixture density networks. Technical report NCRG/94/004, Aston University."},
    {"Cox 1972", "Cox DR (1972). Regression models and life-tables. J. R. Stat. Soc. B 34, 187–220."},
    {"DiCiccio and Martin 1991",
     "DiCiccio TJ, Martin MA (1991). Approximations of marginal tail probabilities for a class of smooth functions "
     "with applications to Bayesian and conditional inference. Biometrika 78, 891–902."},
    {"Efron 1977",
     "Efron B (1977). The efficiency of Cox's likelihood function for censored data. J. Am. Stat. Assoc. 72, 557–565."},
    {"Hoffman and Gelman 2014",
     "Hoffman MD, Gelman A (2014). The No-U-Turn sampler. J. Mach. Learn. Res. 15, 1593–1623."},
    {"Lan and DeMets 1983",
     "Lan KKG, DeMets DL (1983). Discrete sequential boundaries for clinical trials. Biometrika 70, 659–663."},
    {"Salmon et al. 2011", "Salmon JK, Moraes MA, Dror RO, Shaw DE (2011). Parallel random numbers: as easy as 1, 2, "
                           "3. Proc. SC11, article 16."},
    {"Schmidli et al. 2014", "Schmidli H, Gsteiger S, Roychoudhury S, O'Hagan A, Spiegelhalter D, Neuenschwander B "
                             "(2014). Robust meta-analytic-predictive priors in clinical trials with historical "
                             "control information. Biometrics 70, 1023–1032."},
    {"Spiegelhalter et al. 1986", "Spiegelhalter DJ, Freedman LS, Blackburn PR (1986). Monitoring clinical trials: "
                                  "conditional or predictive power? Control. Clin. Trials 7, 8–17."},
    {"Talts et al. 2018", "Talts S, Betancourt M, Simpson D, Vehtari A, Gelman A (2018). Validating Bayesian inference "
                          "algorithms with simulation-based calibration. arXiv:1804.06788."},
    {"Wang and Tsiatis 1987", "Wang SK, Tsiatis AA (1987). Approximately optimal one-parameter boundaries for group "
                              "sequential trials. Biometrics 43, 193–199."},
}};

bool mentions(const Settings& settings, std::string_view word)
{
    return std::ranges::any_of(std::array{"decision", "grid", "scenarios"}, [&](const char* key) {
        return settings.has(key) && inlineYaml(*settings.root().find(key)).find(word) != std::string::npos;
    });
}

std::string modelInWords(const Settings& settings)
{
    switch (familyOf(settings)) {
    case Family::Linear:
        return settings.text("model") == "continuous" ? "linear regression of the outcome"
                                                      : "linear regression of the logit of the outcome";
    case Family::Logistic:
        return "logistic regression of the outcome";
    case Family::Exponential:
        return "exponential proportional-hazards regression of the survival time";
    case Family::Cox:
        break;
    }
    return "proportional-hazards regression, by the partial likelihood (Cox 1972; Efron 1977), of the survival time";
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
               "trials simulated from the priors, and had passed simulation-based calibration (Talts et al. 2018). "
               "Those near a threshold, and binary ones of under 50 patients, were computed directly.";
    const bool isReal = settings.text("task") == "analyse";
    const bool hasCovariate = settings.has(isReal ? "columns.covariate" : "truth.covariate");
    if (isReal && hasCovariate)
        return "Posterior probabilities were computed to within 0.01: in closed form where one exists, and otherwise "
               "by the r* approximation "
               "(DiCiccio and Martin 1991), numerical integration or importance sampling on quasi-random points.";
    if (familyOf(settings) == Family::Linear)
        return "Posterior probabilities were computed without sampling, to within 0.001: in closed form where one "
               "exists, and otherwise by numerical integration or the r* approximation (DiCiccio and Martin 1991).";
    if (hasArmPriors(settings) && !hasCovariate)
        return "Posterior probabilities were computed without sampling, to within 0.0001, by numerical integration of "
               "the arms' beta posteriors.";
    return concat(
        "Posterior probabilities were computed without sampling, to within ",
        familyOf(settings) == Family::Cox ? "0.005" : "0.004",
        ", by the third-order r* "
        "approximation (DiCiccio and Martin 1991), and by numerical integration where events were few or a prior "
        "narrow.");
}

std::string analysisInWords(const JobValues& value)
{
    const Settings first = value.first();
    const bool isReal = first.text("task") == "analyse";
    const bool isMixture = std::ranges::any_of(std::array{"priors.control", "priors.treated"},
                                               [&](const char* key) { return first.value(key).items.size() > 1; });
    return concat("a Bayesian ", modelInWords(first), " on the arm",
                  isReal ? value.ifGiven(" and on ", "columns.covariate", "")
                         : (value.has("truth.covariate") ? " and a baseline covariate" : ""),
                  ", with independent priors. ",
                  isMixture ? "A mixture's weights were updated by the data, so that a component at odds with them "
                              "lost its weight (Schmidli et al. 2014). "
                            : "",
                  engineInWords(first));
}

std::string errorsInWords(const Settings& settings)
{
    std::string words;
    if (mentions(settings, "alpha") &&
        (mentions(settings, "obf") || mentions(settings, "pocock") || mentions(settings, "hsd")))
        words += "Thresholds followed a spending function (Lan and DeMets 1983) of each look's expected share of the "
                 "final information. ";
    if (mentions(settings, "wang_tsiatis"))
        words += "Thresholds followed a power of each look's expected share of the final information (Wang and Tsiatis "
                 "1987). ";
    if (mentions(settings, "predictive"))
        words += "A predictive probability (Spiegelhalter et al. 1986) is the chance of efficacy at the last look, "
                 "given the data so far, "
                 "with the planned accrual and dropout and no look in between. ";
    if (settings.text("task") == "calibrate" || (settings.text("task") == "search" && settings.has("search.alpha")))
        words += "The normal scores of the thresholds at the weakest efficacy margin were multiplied by one factor, "
                 "found from other random numbers than the results here. ";
    if (settings.flag("type_one_error"))
        words += "The type I error is the rate of efficacy with the treatment's effect at the weakest efficacy margin "
                 "and every futility rule ignored. "
                 "It is the largest such rate over the directions of the criteria, and, where all arms are needed, "
                 "over each arm being the only useless one. "
                 "The stress test repeats both figures with one assumption changed at a time, and the thresholds and "
                 "the effect as they were.";
    return std::string(trimmed(words));
}

std::vector<std::string> paragraphsOf(const Settings& settings)
{
    const JobValues value(settings);
    if (settings.text("task") == "train")
        return {concat(
            "A mixture density network (Bishop 1994) for a Bayesian ", modelInWords(settings),
            " was trained with Warpfit ", version(), " (seed ", settings.text("seed"),
            ") by Adam, and checked by simulation-based calibration (Talts et al. 2018) on 100,000 fresh trials.")};
    if (settings.text("task") == "analyse")
        return {concat("The data were analysed with Warpfit ", version(), " by ", analysisInWords(value),
                       " Intervals are equal-tailed. Patients with a missing value were left out.")};
    return {concat("Operating characteristics were estimated by simulation with Warpfit ", version(), " (seed ",
                   settings.text("seed"), "; random numbers of Salmon et al. 2011), from ",
                   counted(settings.integer("n_sims"), "trial"),
                   " for each condition, which gives a probability a Monte Carlo standard error of at most ",
                   roundedNumber(0.5 / std::sqrt(settings.number("n_sims")), 2),
                   ". At each look, the data that were available by then were analysed by ", analysisInWords(value),
                   " A trial was settled at the first look at which a rule held, and power is the share of trials that "
                   "were settled for efficacy."),
            errorsInWords(settings)};
}

} // namespace

MethodsText methodsInWords(const Settings& settings)
{
    MethodsText text{paragraphsOf(settings)};
    std::erase(text.paragraphs, "");
    for (const auto& [citation, reference] : sources) {
        if (join(text.paragraphs, " ").find(citation) != std::string::npos)
            text.references.emplace_back(reference);
    }
    return text;
}

} // namespace warpfit::power

#include "core/analyses/power/settings/design/model_settings.h"

#include "core/analyses/power/settings/run_spec.h"
#include "core/base/text.h"
#include "core/solvers/distribution_text.h"

namespace warpfit::power {
namespace {

[[noreturn]] void refusePrior(const Settings& settings, const std::string& name, std::string_view wanted)
{
    settings.fail("priors." + name, concat("is ", inQuotes(priorText(settings, name)), ", but ", wanted, "."));
}

WrittenDistribution writtenPrior(const Settings& settings, const std::string& name)
{
    using enum DistributionName;
    constexpr std::array forSigma{Jeffreys, HalfNormal, Constant, Normal, StudentT, Cauchy, Flat};
    try {
        return parseDistribution(priorText(settings, name), std::span(forSigma).subspan(name == "sigma" ? 0 : 3));
    } catch (const std::invalid_argument& wanted) {
        refusePrior(settings, name, concat("must be ", wanted.what()));
    }
}

Prior priorOf(const Settings& settings, const std::string& name, double unit, double centre = 0)
{
    auto [kind, arguments] = writtenPrior(settings, name);
    if (kind == DistributionName::Flat) {
        if (familyOf(settings) != Family::Linear)
            refusePrior(settings, name,
                        concat("for a ", settings.text("model"),
                               " outcome must be normal, student_t or cauchy: an arm may have no events"));
        return {};
    }
    if (kind == DistributionName::HalfNormal)
        arguments = {HUGE_VAL, 0, arguments[0]};
    else if (kind == DistributionName::Normal)
        arguments = {HUGE_VAL, arguments[0], arguments[1]};

    const double degrees = arguments[0];
    const double location = (arguments[1] - centre) / unit;
    const double scale = arguments[2] / unit;
    if (scale < 1e-9 || scale > 1e12 || std::abs(location) > 1e6 || degrees < 0.01) {
        refusePrior(settings, name,
                    "beside the outcome's spread its scale must be 1e-9 to 1e12 and its location within 1e6, with at "
                    "least 0.01 degrees of freedom");
    }
    return {degrees > 1e7 ? infinity : static_cast<float>(degrees), static_cast<float>(location),
            static_cast<float>(scale)};
}

void readSigmaPrior(const Settings& settings, double unit, Model& model)
{
    const WrittenDistribution prior = writtenPrior(settings, "sigma");
    if (prior.name == DistributionName::Constant) {
        model.sigmaPrior = SigmaPrior::Known;
        model.sigma.location = static_cast<float>(std::clamp(prior.arguments[0] / unit, 1e-6, 1e6));
    } else if (prior.name != DistributionName::Jeffreys) {
        model.sigmaPrior = SigmaPrior::Density;
        model.sigma = priorOf(settings, "sigma", unit);
    }
}

} // namespace

Family familyOf(const Settings& settings)
{
    return familyOf(settings.choice<OutcomeKind>("model"));
}

std::string priorText(const Settings& settings, const std::string& name)
{
    if (const std::string key = "priors." + name; settings.has(key) || name == "sigma")
        return settings.text(key);
    const Family family = familyOf(settings);
    if (family == Family::Linear)
        return "flat";
    if (name == "intercept")
        return "normal(0, 5)";
    return family == Family::Logistic ? "student_t(3, 0, 1)" : "normal(0, 2)";
}

Model modelOf(const Settings& settings, int arms, bool hasCovariate, const Scales& scales)
{
    Model model{.family = familyOf(settings),
                .arms = arms,
                .hasCovariate = hasCovariate,
                .intercept = priorOf(settings, "intercept", scales.unit, scales.centre),
                .covariate = priorOf(settings, "covariate", scales.unit / scales.covariateUnit),
                .effect = priorOf(settings, "effect", scales.unit)};
    if (model.family == Family::Linear)
        readSigmaPrior(settings, scales.unit, model);
    return model;
}

double checkedNumber(const Node& node, const std::string& key, const Range& range)
{
    Setting{.key = key, .range = range}.check(node);
    return parseNumber(node.text).value_or(0);
}

void checkEffectSize(const Node& node, const std::string& key, double value, const TrialCondition& condition)
{
    const bool isLinear = condition.design.model.family == Family::Linear;
    if (const double limit = isLinear ? 1e4 * condition.unit : 30; std::abs(value) > limit)
        refuse(node, key, concat("within ±", limit, isLinear ? "" : " on the logarithmic scale"));
}

} // namespace warpfit::power

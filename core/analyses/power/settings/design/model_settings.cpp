#include "core/analyses/power/settings/design/model_settings.h"

#include "core/analyses/power/settings/run_spec.h"
#include "core/base/c_library.h"
#include "core/base/text.h"
#include "core/solvers/distribution_text.h"

namespace warpfit::power {
namespace {

[[noreturn]] void refusePrior(const Settings& settings, const std::string& name, std::string_view wanted)
{
    settings.fail("priors." + name, concat("is ", inQuotes(priorText(settings, name)), ", but ", wanted, "."));
}

std::span<const DistributionName> familiesFor(const std::string& name)
{
    using enum DistributionName;
    static constexpr std::array forSigma{Jeffreys, HalfNormal, Constant, Normal, StudentT, Cauchy, Flat};
    return std::span(forSigma).subspan(name == "sigma" ? 0 : 3);
}

WrittenDistribution writtenPrior(const Settings& settings, const std::string& name)
{
    try {
        return parseDistribution(priorText(settings, name), familiesFor(name));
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

ArmPrior::Component componentOf(const Settings& settings, const std::string& name, const Node& node, double weight,
                                const Scales& scales)
{
    const std::string key = "priors." + name;
    const bool isBinary = familyOf(settings) == Family::Logistic;
    std::array<double, 3> arguments{};
    try {
        arguments =
            parseDistribution(node.text, std::array{isBinary ? DistributionName::Beta : DistributionName::Normal})
                .arguments;
    } catch (const std::invalid_argument& wanted) {
        refuse(node, key, concat(wanted.what(), ", or a list of {weight, prior}"));
    }
    const auto [a, b, unused] = arguments;
    if (!isBinary) {
        const double centre = (a - scales.centre) / scales.unit;
        if (b / scales.unit < 1e-9 || b / scales.unit > 1e12 || std::abs(centre) > 1e6)
            refuse(node, key, "given, beside the outcome's spread, an SD of 1e-9 to 1e12 and a mean within 1e6");
        return {static_cast<float>(weight), static_cast<float>(centre), static_cast<float>(b / scales.unit)};
    }
    if (std::min(a, b) < 0.05 || a + b > 1e6)
        refuse(node, key, "given shapes of at least 0.05 that add up to at most 1e6");
    const double rate = (a + 0.5) / (a + b + 1);
    const double logBeta = logGammaOnHost(a) + logGammaOnHost(b) - logGammaOnHost(a + b);
    return {static_cast<float>(weight), static_cast<float>(a), static_cast<float>(b),
            static_cast<float>(std::log(weight) + a * std::log(rate) + b * std::log1p(-rate) - logBeta)};
}

ArmPrior armPriorOf(const Settings& settings, const std::string& name, const Scales& scales)
{
    const std::string key = "priors." + name;
    if (!settings.has(key) && familyOf(settings) == Family::Linear)
        return {};
    const Node given = settings.has(key) ? settings.value(key) : Node::plain(priorText(settings, name));
    if (!given.isList())
        return {1, {componentOf(settings, name, given, 1, scales)}};
    if (given.items.empty() || given.items.size() > maxComponents)
        refuse(given, key, concat("a mixture of 1 to ", maxComponents, " priors"));
    ArmPrior prior{.count = 0};
    double total = 0;
    for (const Node& item : given.items) {
        if (!item.find("weight") || !item.find("prior"))
            refuse(item, key, "a list of {weight, prior}");
        checkKeys(item, key, {{.key = "weight", .range = {0, 1}}, {.key = "prior", .type = SettingType::Text}});
        const double weight = numberIn(item, "weight").value_or(0);
        prior.components[prior.count] = componentOf(settings, name, *item.find("prior"), weight, scales);
        prior.count += weight > 0 ? 1 : 0;
        total += weight;
    }
    if (std::abs(total - 1) > 1e-6)
        settings.fail(key,
                      concat("has weights that add up to ", roundedNumber(total, 7), ", but they must add up to 1."));
    std::stable_sort(prior.components, prior.components + prior.count,
                     [](const auto& a, const auto& b) { return a.weight > b.weight; });
    return prior;
}

/// Throws InputError for priors that exclude each other.
void checkPriorKeys(const Settings& settings, int arms)
{
    for (const char* pooled : {"priors.effect", "priors.intercept"}) {
        for (const char* own : {"priors.control", "priors.treated"}) {
            if (settings.has(own) && settings.has(pooled))
                settings.fail(
                    own, concat("and ", pooled, " exclude each other: priors are either by arm or on the effect."));
        }
    }
    for (const char* key : {"priors.effect", "priors.intercept", "priors.control"}) {
        if (arms == 1 && settings.has(key))
            settings.fail(key, "does not apply to a single arm, whose prior is priors.treated.");
    }
    if (familyOf(settings) == Family::Cox && settings.has("priors.intercept"))
        settings.fail("priors.intercept", "needs baseline: constant, since Cox's model has no intercept.");
}

} // namespace

Family familyOf(const Settings& settings)
{
    const Family family = familyOf(settings.choice<OutcomeKind>("model"));
    const bool isCox =
        settings.has("baseline") ? settings.text("baseline") == "cox" : !settings.has("priors.intercept");
    return family == Family::Exponential && isCox ? Family::Cox : family;
}

bool hasArmPriors(const Settings& settings)
{
    if (familyOf(settings) == Family::Linear)
        return settings.has("priors.control") || settings.has("priors.treated");
    return familyOf(settings) == Family::Logistic && !settings.has("priors.effect") &&
           !settings.has("priors.intercept");
}

std::string priorText(const Settings& settings, const std::string& name)
{
    if (const std::string key = "priors." + name; settings.has(key) || name == "sigma")
        return settings.value(key).isScalar() ? settings.text(key) : inlineYaml(settings.value(key));
    const Family family = familyOf(settings);
    if (family == Family::Linear)
        return "flat";
    if (name == "control" || name == "treated")
        return "beta(1, 1)";
    if (name == "intercept")
        return "normal(0, 5)";
    return family == Family::Logistic || name == "covariate" ? "student_t(3, 0, 1)" : "normal(0, 2)";
}

Model modelOf(const Settings& settings, int arms, bool hasCovariate, const Scales& scales)
{
    checkPriorKeys(settings, arms);
    Model model{.family = familyOf(settings),
                .arms = std::max(arms, 2),
                .hasCovariate = hasCovariate,
                .covariate = priorOf(settings, "covariate",
                                     scales.unit / (settings.has("priors.covariate") ? scales.covariateUnit : 1)),
                .hasArmPriors = hasArmPriors(settings),
                .hasControl = arms > 1};
    if (model.hasArmPriors) {
        model.control = armPriorOf(settings, "control", scales);
        model.treated = armPriorOf(settings, "treated", scales);
    } else {
        model.effect = priorOf(settings, "effect", scales.unit);
        model.intercept =
            model.family == Family::Cox ? Prior() : priorOf(settings, "intercept", scales.unit, scales.centre);
    }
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

std::vector<std::string> priorFormsFor(const std::string& name)
{
    return distributionForms(familiesFor(name));
}

} // namespace warpfit::power

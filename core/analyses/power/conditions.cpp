#include "core/analyses/power/conditions.h"

#include "core/analyses/power/prior_settings.h"
#include "core/base/text.h"

#include <algorithm>

namespace warpfit::power {
namespace {

constexpr double mostConditions = 100'000;

/// A number in the design's unit, within what float arithmetic on it can bear.
float scaled(const Settings& settings, const std::string& key, double unit, double limit)
{
    const double value = settings.optionalNumber(key).value_or(0) / unit;
    if (std::abs(value) > limit)
        settings.fail(key, concat("is ", settings.text(key), ", but must be within ±", limit * unit, "."));
    return static_cast<float>(value);
}

Rule ruleOf(const std::vector<Settings>& criteria, const std::string& key, double unit, double limit)
{
    Rule rule;
    for (const Settings& criterion : criteria) {
        if (rule.count == mostCriteria)
            criterion.fail(key, concat("has ", criteria.size(), " criteria, but the limit is ", mostCriteria, "."));
        const auto probability = criterion.optionalNumber(key + ".probability");
        if (!probability)
            criterion.fail(key + ".probability", "is missing. It must be a number, above 0 and below 1.");
        rule.criteria[rule.count++] = {scaled(criterion, key + ".margin", unit, limit),
                                       static_cast<float>(1 - *probability)};
    }
    return rule;
}

void setContinuousModel(TrialDesign& design, const Settings& settings, double sigma)
{
    design.effectPrior = priorOf(settings, "priors.effect", {}, sigma);
    for (const char* key : {"priors.intercept", "priors.covariate"}) {
        if (!priorOf(settings, key, {}, sigma).isFlat())
            settings.fail(key,
                          concat("is ", inQuotes(settings.text(key)), ", but for a continuous outcome must be flat."));
    }
    if (const auto known = knownSigmaOf(settings))
        design.knownSigma = static_cast<float>(std::clamp(*known / sigma, 1e-6, 1e6));
}

void setBinaryModel(TrialDesign& design, const Settings& settings, double limit)
{
    const auto proper = [&settings](const char* key, Prior fallback) {
        const Prior prior = priorOf(settings, key, fallback, 1);
        if (prior.isFlat())
            settings.fail(
                key,
                "is flat, but for a binary outcome must be normal, student_t or cauchy: an arm may have no events.");
        return prior;
    };
    design.interceptPrior = proper("priors.intercept", {.scale = 5});
    design.effectPrior = proper("priors.effect", {.degrees = 3, .scale = 1});
    design.covariatePrior = proper("priors.covariate", {.degrees = 3, .scale = 1});
    design.covariate = scaled(settings, "truth.covariate", 1, limit);
    design.intercept = scaled(settings, "truth.intercept", 1, limit);
    if (const auto rate = settings.optionalNumber("truth.control_rate")) {
        if (settings.has("truth.intercept"))
            settings.fail("truth.control_rate", "and truth.intercept are two forms of one thing. Give only one.");
        design.intercept = static_cast<float>(std::log(*rate / (1 - *rate)));
    }
}

TrialCondition conditionOf(const Settings& settings)
{
    settings.checkPresence();
    const bool binary = settings.text("model") == "binary";
    const double unit = binary ? 1 : settings.number("truth.sigma");
    const double limit = binary ? 30 : 1e4;
    TrialDesign design{.model = binary ? OutcomeModel::Binary : OutcomeModel::Continuous,
                       .hasCovariate = settings.has("truth.covariate"),
                       .higherIsBetter = settings.text("decision.direction") == "higher",
                       .effect = scaled(settings, "truth.effect", unit, limit)};
    // Giving each patient to the arm that is furthest behind, ties to the control, rounds its share half up.
    const std::vector<double> weights = settings.numbers("design.allocation");
    const double total = settings.number("design.n_total");
    design.patients[0] = static_cast<int>(std::floor(total * weights[0] / (weights[0] + weights[1]) + 0.5 + 1e-9));
    design.patients[1] = static_cast<int>(total) - design.patients[0];
    if (binary)
        setBinaryModel(design, settings, limit);
    else
        setContinuousModel(design, settings, unit);

    std::vector<Settings> efficacy = settings.each("decision.efficacy");
    if (efficacy.empty())
        efficacy.push_back(settings);
    design.efficacy = ruleOf(efficacy, "decision.efficacy", unit, limit);
    design.futility = ruleOf(settings.each("decision.futility"), "decision.futility", unit, limit);
    return {design, efficacy.front().number("decision.efficacy.probability")};
}

void checkAxis(const Entry& axis, const Schema& schema)
{
    const auto refuse = [&axis](const std::string& problem) { throw InputError(axis.origin.place(), problem, "grid"); };
    if (!schema.knows(axis.key))
        refuse(concat("unknown grid key ", inQuotes(axis.key), ".", schema.suggestionFor(axis.key)));
    constexpr std::array sections{"design.", "truth.", "priors.", "decision."};
    if (std::ranges::none_of(sections, [&axis](const char* section) { return axis.key.starts_with(section); }))
        refuse(concat("the grid cannot vary ", axis.key, ", only the keys inside design, truth, priors and decision."));
    if (axis.value.items.empty())
        refuse(concat("the grid key ", axis.key, " must have a list of one or more values, such as [1, 2]."));
}

} // namespace

bool TrialCondition::canBeAnalysed() const
{
    if (design.patients[0] == 0 || design.patients[1] == 0)
        return false;
    return design.model == OutcomeModel::Binary || design.residualDegrees() >= (design.knownSigma > 0 ? 0 : 1);
}

bool TrialCondition::priorDominates() const
{
    double variance = 0;
    for (int arm = 0; arm < 2; ++arm) {
        const double logOdds = design.intercept + arm * double{design.effect};
        variance += (design.model == OutcomeModel::Binary ? 2 + 2 * std::cosh(logOdds) : 1.0) / design.patients[arm];
    }
    return canBeAnalysed() && design.effectPrior.scale < std::sqrt(variance) / 4;
}

std::vector<TrialCondition> conditionsOf(const Settings& settings)
{
    const Node* grid = settings.root().find("grid");
    if (!grid || grid->entries.empty())
        return {conditionOf(settings)};
    const std::vector<Entry>& axes = grid->entries;
    double count = 1;
    for (const Entry& axis : axes) {
        checkAxis(axis, settings.schema());
        count *= static_cast<double>(axis.value.items.size());
    }
    if (count > mostConditions)
        settings.fail("grid", concat("has ", count, " conditions, but the limit is 100,000."));

    const Settings base = settings.with({{"grid", {}}, {"performance", {}}});
    std::vector<TrialCondition> conditions;
    std::vector<std::pair<std::string, Node>> changes(axes.size());
    std::vector<std::size_t> choice(axes.size());
    while (static_cast<double>(conditions.size()) < count) {
        for (std::size_t i = axes.size(), rest = conditions.size(); i-- > 0; rest /= axes[i].value.items.size()) {
            choice[i] = rest % axes[i].value.items.size();
            changes[i] = {axes[i].key, axes[i].value.items[choice[i]]};
        }
        try {
            conditions.push_back(conditionOf(base.with(changes)));
            conditions.back().choice = choice;
        } catch (const InputError& error) {
            const bool fromGrid = grid->entry(error.key()) != nullptr;
            throw InputError(error.place(),
                             fromGrid ? concat("in condition ", conditions.size() + 1, ", ", error.cause())
                                      : error.cause(),
                             fromGrid ? "grid" : error.key());
        }
    }
    return conditions;
}

} // namespace warpfit::power

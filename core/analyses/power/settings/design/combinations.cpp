#include "core/analyses/power/settings/design/combinations.h"

#include "core/base/text.h"

namespace warpfit::power {
namespace {

/// The key that asks for something other than `auto`, if there is one.
std::optional<std::string> otherEngineKey(const Settings& settings)
{
    if (settings.text("engine") != "auto")
        return "engine";
    return settings.has("audit") ? std::optional<std::string>("audit") : std::nullopt;
}

void checkAdaptation(const Settings& settings, const TrialCondition& condition)
{
    using enum Adaptation::Kind;
    const Rules& rules = condition.design.rules;
    const Adaptation& adaptation = rules.adaptation;
    const int effects = condition.design.model.effects();
    if (rules.needsAllArms)
        settings.fail("design.adapt", "needs decision.success: any.");
    if (effects < 2 && adaptation.kind != DropFutile)
        settings.fail("design.adapt", "needs two treated arms or more in design.allocation.");
    if (rules.predicts())
        settings.fail("design.adapt", "does not go with a predictive rule.");
    if (adaptation.kind == KeepBest && adaptation.kept > effects)
        settings.fail("design.adapt.keep_best",
                      concat("is ", adaptation.kept, ", but there are only ", effects, " treated arms."));
    if (adaptation.kind == KeepBest && adaptation.look + 1 >= condition.design.schedule.looks)
        settings.fail("design.adapt.at_look",
                      concat("must be an interim look, from 1 to ", condition.design.schedule.looks - 1, "."));
    if (adaptation.kind == DropFutile && !rules.hasFutility())
        settings.fail("design.adapt.drop", "needs a rule in decision.futility.");
    if (adaptation.kind == ByProbability && condition.weakestCriteria().size() > 1)
        settings.fail("design.adapt.allocation", "needs criteria of one direction, which says what is best.");
    if (const double most = (1 - condition.share(0)) / effects; adaptation.minShare > most + 1e-6)
        settings.fail("design.adapt.min_share",
                      concat("must be at most ", roundedNumber(most, 4), ", since the control keeps its share."));
}

} // namespace

std::optional<std::string> obstacleToPrediction(const TrialCondition& condition)
{
    const Model& model = condition.design.model;
    if (model.arms > 2)
        return "needs one or two arms";
    if (condition.weakestCriteria().size() > 1)
        return "needs criteria of one direction";
    if (model.family == Family::Linear && (!model.isStudent() || !model.effect.isFlat()))
        return "needs flat priors";
    if (model.family == Family::Logistic && !model.hasArmPriors)
        return "needs priors by arm, and so no priors.effect or priors.intercept";
    if (model.family == Family::Exponential)
        return "needs baseline: cox";
    if (model.family != Family::Linear && model.hasCovariate)
        return "needs a model without a covariate";
    return std::nullopt;
}

void checkEngine(const Settings& settings, const Model& model)
{
    const std::optional<std::string> key = otherEngineKey(settings);
    if (key && model.hasArmPriors &&
        (model.family == Family::Linear || model.control.count > 1 || model.treated.count > 1))
        settings.fail(*key, "does not serve normal priors by arm, or mixtures, in priors.control and priors.treated. "
                            "Use engine: auto, without an audit.");
}

void checkCombination(const Settings& settings, const TrialCondition& condition)
{
    const Rules& rules = condition.design.rules;
    checkEngine(settings, condition.design.model);
    const Node names = settings.value("labels.arms");
    if (const auto arms = settings.numbers("design.allocation").size();
        settings.has("labels.arms") &&
        (names.items.size() != arms || !std::ranges::all_of(names.items, &Node::isScalar)))
        refuse(names, "labels.arms", concat("a name for each arm of design.allocation, which has ", arms));
    if (!rules.isAdaptive())
        return;
    const char* const predictiveKey =
        rules.predictsFutility ? "decision.futility.predictive" : "decision.stop_accrual.predictive";
    const char* const key = rules.predicts() ? predictiveKey : "design.adapt";
    if (const std::optional<std::string> engine = otherEngineKey(settings))
        settings.fail(*engine, concat("does not serve ", key, ". Use engine: auto, without an audit."));
    if (condition.looks.size() < 2)
        settings.fail(key, "acts at interim looks, and design.looks has none.");
    if (rules.adaptation.kind != Adaptation::Kind::None)
        checkAdaptation(settings, condition);
    if (const std::optional<std::string> obstacle = obstacleToPrediction(condition); obstacle && rules.predicts())
        settings.fail(key, *obstacle + ".");
}

} // namespace warpfit::power

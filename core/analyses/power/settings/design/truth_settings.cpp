#include "core/analyses/power/settings/design/truth_settings.h"

#include "core/analyses/power/settings/design/design_settings.h"
#include "core/analyses/power/settings/design/model_settings.h"
#include "core/base/text.h"

#include <numbers>

namespace warpfit::power {
namespace {

Range rangeOf(Link link)
{
    return link == Link::Identity ? Range{} : (link == Link::Logit ? Range::strictlyBetween(0, 1) : Range::above(0));
}

bool isPilot(const Node& value)
{
    return value.isScalar() && value.text == "pilot";
}

class TruthReader {
public:
    TruthReader(const Settings& settings, const Pilot* pilot, TrialCondition& condition)
        : m_settings(settings), m_pilot(pilot), m_condition(condition)
    {
    }

    void readSigma()
    {
        const Node given = m_settings.value("truth.sigma");
        const DesignPrior sigma =
            isPilot(given)
                ? DesignPrior{Distribution::Fixed, {estimate(given, "truth.sigma", m_pilot ? m_pilot->sigma : 1)}}
                : DesignPrior::read(given, "truth.sigma", Range::above(0));
        m_condition.unit = sigma.quantile(0.5);
        m_condition.design.truth.sigma = sigma.quantity(Link::Identity, m_condition.unit);
    }

    void readOthers()
    {
        const Model& model = m_condition.design.model;
        Truth& truth = m_condition.design.truth;
        // Under flat priors, the true intercept and slope cancel from a linear model's posterior of the effect. They
        // are then left at 0, since other values would only lose precision.
        const auto unlessIdle = [&](const Prior& prior, const TruthForm& form, double pilotValue) {
            const bool isIdle =
                model.family == Family::Linear && !model.hasArmPriors && (prior.isFlat() || model.isStudent());
            const Value value =
                m_settings.has(form.key) ? read(m_settings.value(form.key), form, pilotValue, !isIdle) : Value();
            return isIdle ? Value() : value;
        };
        const Value intercept =
            unlessIdle(model.intercept, formIn(m_settings, interceptForms), m_pilot ? m_pilot->intercept : 0);
        truth.intercept = intercept.quantity;
        m_condition.typicalIntercept = intercept.typical;
        truth.covariate =
            unlessIdle(model.covariate, {"truth.covariate", "", Link::Identity}, m_pilot ? m_pilot->covariate : 0)
                .quantity;
        if (model.isSurvival())
            readSurvival();
        if (!m_settings.has("truth.periods.hazard_ratio"))
            readEffects();
    }

private:
    struct Value {
        Quantity quantity;
        double typical = 0;
    };

    [[nodiscard]] double estimate(const Node& node, const std::string& key, double value) const
    {
        if (!m_settings.has("input"))
            throw InputError(node.origin.place(), key + " is pilot, which needs pilot data: give input and columns.",
                             key);
        if (!std::isfinite(value)) {
            throw InputError(node.origin.place(),
                             concat(key, " is pilot, but the pilot data give no estimate of it: ",
                                    key == "truth.covariate" ? "columns.covariate must name one that varies."
                                                             : "they have too few patients, events or non-events."),
                             key);
        }
        return value;
    }

    [[nodiscard]] Value read(const Node& node, const TruthForm& form, double pilotValue, bool matters = true) const
    {
        const Link link = isPilot(node) ? Link::Identity : form.link;
        const DesignPrior prior = isPilot(node)
                                      ? DesignPrior{Distribution::Fixed, {estimate(node, form.key, pilotValue)}}
                                      : DesignPrior::read(node, form.key, rangeOf(link));
        const double typical = linked(link, prior.quantile(0.5));
        if (matters && (m_pilot || !m_settings.has("input")))
            checkEffectSize(node, form.key, typical, m_condition);
        return {prior.quantity(link, m_condition.unit), typical / m_condition.unit};
    }

    [[nodiscard]] double pilotEffect(const Node& node, const TruthForm& form, int effect) const
    {
        if (!m_pilot || !isPilot(node))
            return 0;
        const int effects = m_condition.design.model.effects();
        const Numbers& known = m_pilot->effects;
        if (known.size() > 1 && std::ssize(known) != effects) {
            throw InputError(node.origin.place(),
                             concat(form.key, " is pilot, but the pilot data have ", known.size(),
                                    " treated arms and design.allocation has ", effects, "."),
                             form.key);
        }
        return known[known.size() == 1 ? 0 : effect] + (form.isTreatedLevel ? m_pilot->intercept : 0);
    }

    void refuseBeside(const std::string& key, std::initializer_list<const char*> others) const
    {
        for (const char* other : others) {
            if (m_settings.has(key) && m_settings.has(other))
                m_settings.fail(other, concat("does not go with ", key, ". Remove one."));
        }
    }

    /// One of the lists of `truth.periods`, if the job gives it. Sets the periods.
    [[nodiscard]] Numbers readPeriods(const std::string& key) const
    {
        if (!m_settings.has(key))
            return {};
        SurvivalShape& shape = m_condition.design.truth.survival;
        Numbers values = m_settings.numbers(key);
        const Numbers starts = periodStarts(m_settings, "truth.periods", key, values.size());
        shape.periods = static_cast<int>(starts.size());
        std::ranges::copy(starts, shape.starts);
        return values;
    }

    void readSurvival()
    {
        refuseBeside("truth.treated_median", {"truth.cured", "truth.periods"});
        refuseBeside("truth.periods.control_hazard", {"truth.control_median", "truth.intercept", "truth.shape"});
        refuseBeside("truth.periods.hazard_ratio", {"truth.effect", "truth.hazard_ratio"});
        Truth& truth = m_condition.design.truth;
        SurvivalShape& shape = truth.survival;
        shape.weibull = static_cast<float>(m_settings.optionalNumber("truth.shape").value_or(1));
        shape.cured = static_cast<float>(m_settings.optionalNumber("truth.cured").value_or(0));
        truth.effectPerLevel = shape.weibull;
        const Numbers hazards = readPeriods("truth.periods.control_hazard");
        const Numbers ratios = readPeriods("truth.periods.hazard_ratio");
        if (m_settings.has("truth.periods.from") && hazards.empty() && ratios.empty())
            m_settings.fail("truth.periods", "needs hazard_ratio, control_hazard or both, beside from.");
        std::ranges::copy(hazards, shape.hazards);
        shape.hasHazards = !hazards.empty();
        if (shape.hasHazards)
            m_condition.typicalIntercept = std::log(std::ranges::max(hazards));
        if (ratios.empty())
            return;
        m_condition.typicalEffect = std::log(ratios.back());
        truth.effects[0].a = static_cast<float>(m_condition.typicalEffect);
        std::ranges::transform(ratios, shape.logRatios,
                               [&](double ratio) { return static_cast<float>(std::log(ratio / ratios.back())); });
    }

    void checkArms(const TruthForm& form) const
    {
        const bool isRate = std::string_view(form.key) == "truth.rate";
        if (m_condition.design.model.hasControl && isRate)
            m_settings.fail(form.key,
                            "is for a single arm, which design.allocation: [1] gives. Here, give truth.treated_rate.");
        if (!m_condition.design.model.hasControl && !isRate)
            m_settings.fail("truth.rate", "is missing. A single arm needs its true rate, and has no effect.");
        refuseBeside("truth.rate", {"truth.control_rate", "truth.intercept"});
    }

    void readEffects()
    {
        const TruthForm& form = formIn(m_settings, effectForms);
        checkArms(form);
        if (!m_settings.has(form.key))
            m_settings.fail(
                form.key, "is missing. It must be a number, a design prior, or a list with one for each treated arm.");
        const Node given = m_settings.value(form.key);
        const int effects = m_condition.design.model.effects();
        if (given.isList() && std::ssize(given.items) != effects)
            refuse(
                given, form.key,
                concat("one value, or a list with one for each treated arm, of which design.allocation has ", effects));

        Truth& truth = m_condition.design.truth;
        truth.sharesEffect = !given.isList() && !isPilot(given);
        bool isDrawn = truth.intercept.distribution != Distribution::Fixed;
        for (int i = effects - 1; i >= 0; --i) {
            const Node& node = given.isList() ? given.items[i] : given;
            const Value value = read(node, form, pilotEffect(node, form, i));
            truth.effects[i] = value.quantity;
            isDrawn = isDrawn || value.quantity.distribution != Distribution::Fixed;
            m_condition.typicalEffect = form.isTreatedLevel
                                            ? (value.typical - m_condition.typicalIntercept) * truth.effectPerLevel
                                            : value.typical;
        }
        truth.form = form.isTreatedLevel && isDrawn ? EffectForm::Level : EffectForm::Effect;
        for (int i = 0; form.isTreatedLevel && !isDrawn && i < effects; ++i)
            truth.effects[i].a = (truth.effects[i].a - truth.intercept.a) * truth.effectPerLevel;
    }

    const Settings& m_settings;
    const Pilot* m_pilot;
    TrialCondition& m_condition;
};

} // namespace

const TruthForm& formIn(const Settings& settings, std::span<const TruthForm> forms)
{
    const TruthForm* found = nullptr;
    for (const TruthForm& form : forms) {
        if (!settings.has(form.key))
            continue;
        if (found)
            settings.fail(form.key, concat("and ", found->key, " are two forms of one thing. Give only one."));
        found = &form;
    }
    return found ? *found : forms.front();
}

bool usesPilot(const Node& value)
{
    return isPilot(value) || std::ranges::any_of(value.items, usesPilot) ||
           std::ranges::any_of(value.entries, usesPilot, &Entry::value);
}

void readTruth(const Settings& settings, int arms, const Pilot* pilot, TrialCondition& condition)
{
    TruthReader reader(settings, pilot, condition);
    if (familyOf(settings) == Family::Linear)
        reader.readSigma();
    condition.design.model = modelOf(settings, arms, settings.has("truth.covariate"), {condition.unit});
    condition.hasControlPrior = settings.has("priors.control");
    reader.readOthers();
}

} // namespace warpfit::power

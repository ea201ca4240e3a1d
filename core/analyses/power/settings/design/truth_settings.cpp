#include "core/analyses/power/settings/design/truth_settings.h"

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
            const bool isIdle = model.family == Family::Linear && (prior.isFlat() || model.isStudent());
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

    void readEffects()
    {
        const TruthForm& form = formIn(m_settings, effectForms);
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
        truth.effectsAreLevels = form.isTreatedLevel && truth.intercept.distribution != Distribution::Fixed;
        for (int i = effects - 1; i >= 0; --i) {
            const Node& node = given.isList() ? given.items[i] : given;
            const Value value = read(node, form, pilotEffect(node, form, i));
            truth.effects[i] = value.quantity;
            truth.effectsAreLevels =
                truth.effectsAreLevels || (form.isTreatedLevel && value.quantity.distribution != Distribution::Fixed);
            m_condition.typicalEffect = value.typical - (form.isTreatedLevel ? m_condition.typicalIntercept : 0);
        }
        for (int i = 0; form.isTreatedLevel && !truth.effectsAreLevels && i < effects; ++i)
            truth.effects[i].a -= truth.intercept.a;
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
    reader.readOthers();
}

} // namespace warpfit::power

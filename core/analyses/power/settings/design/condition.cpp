#include "core/analyses/power/settings/design/condition.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpfit::power {

void TrialCondition::setTail(float tail)
{
    for (Look& look : looks)
        look.tailThresholds[0] = tail;
    std::ranges::fill(thresholds.front(), 1 - std::max(double{tail}, 0.0));
}

TrialCondition TrialCondition::underNull() const
{
    TrialCondition null = *this;
    null.typicalEffect = null.design.rules.margins[design.rules.marginOf[0]];
    null.design.truth.effects[0] = {.a = static_cast<float>(null.typicalEffect)};
    null.design.truth.sharesEffect = true;
    null.design.truth.effectsAreLevels = false;
    return null;
}

bool TrialCondition::isNull() const
{
    const Truth& truth = design.truth;
    return !truth.effectsAreLevels &&
           std::all_of(truth.effects, truth.effects + (truth.sharesEffect ? 1 : design.model.effects()),
                       [this](const Quantity& effect) {
                           return effect.distribution == Distribution::Fixed &&
                                  std::abs(effect.a - design.rules.margins[design.rules.marginOf[0]]) < 1e-7;
                       });
}

double TrialCondition::share(int arm) const
{
    const auto& weights = design.schedule.weights;
    return static_cast<double>(weights[arm]) / std::accumulate(std::begin(weights), std::end(weights), 0.0);
}

double TrialCondition::finalError() const
{
    const TrialSchedule& schedule = design.schedule;
    double variance = 0;
    for (int arm = 0; arm < 2; ++arm) {
        const double level = typicalIntercept + arm * typicalEffect;
        double information = schedule.patients;
        if (design.model.family == Family::Logistic)
            information /= 2 + 2 * std::cosh(level);
        if (design.model.family == Family::Exponential)
            information *= -std::expm1(-std::exp(level) * schedule.gap * (schedule.followUp + schedule.patients / 2.0));
        if (schedule.lookUnit == LookUnit::Events)
            information = std::min(information, double{looks.back().target});
        variance += 1 / (information * share(arm));
    }
    return std::sqrt(variance);
}

} // namespace warpfit::power

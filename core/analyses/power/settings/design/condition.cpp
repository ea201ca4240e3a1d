#include "core/analyses/power/settings/design/condition.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>
#include <span>

namespace warpfit::power {

void TrialCondition::calibrate(double newFactor)
{
    factor = newFactor;
    for (std::size_t number = 0; number < looks.size(); ++number) {
        for (int criterion = 0; criterion < design.rules.efficacyCount; ++criterion) {
            if (const double score = looks[number].calibratedScores[criterion]; score > 0) {
                const double tail = 0.5 * std::erfc(factor * score / std::numbers::sqrt2);
                looks[number].tailThresholds[criterion] =
                    std::isinf(factor) ? Look::untested : static_cast<float>(tail);
                thresholds[criterion][number] = 1 - tail;
            }
        }
    }
}

double TrialCondition::effectAt(int criterion) const
{
    const JobMargin margin = margins[design.rules.marginOf[criterion]];
    if (!margin.isDifference)
        return margin.value / unit;
    const double treated = std::clamp(1 / (1 + std::exp(-typicalIntercept)) + margin.value, 1e-12, 1 - 1e-12);
    return std::log(treated / (1 - treated)) - typicalIntercept;
}

std::vector<int> TrialCondition::weakestCriteria() const
{
    const Rules& rules = design.rules;
    std::vector<int> weakest;
    for (int criterion = 0; criterion < rules.efficacyCount; ++criterion) {
        const bool isHigher = rules.isHigherBetter[criterion];
        const auto rival =
            std::ranges::find(weakest, isHigher, [&rules](int other) { return rules.isHigherBetter[other]; });
        if (rival == weakest.end())
            weakest.push_back(criterion);
        else if ((isHigher ? 1 : -1) * (effectAt(criterion) - effectAt(*rival)) < 0)
            *rival = criterion;
    }
    return weakest;
}

bool TrialCondition::isNull() const
{
    const Truth& truth = design.truth;
    const std::span effects(truth.effects, truth.sharesEffect ? 1 : design.model.effects());
    if (truth.form != EffectForm::Effect || std::ranges::any_of(truth.survival.logRatios, std::identity()))
        return false;
    return std::ranges::any_of(weakestCriteria(), [&](int criterion) {
        const bool isKnown = !margins[design.rules.marginOf[criterion]].isDifference ||
                             truth.intercept.distribution == Distribution::Fixed;
        return isKnown && std::ranges::all_of(effects, [&](const Quantity& effect) {
                   return effect.distribution == Distribution::Fixed && std::abs(effect.a - effectAt(criterion)) < 1e-6;
               });
    });
}

TrialCondition TrialCondition::withoutFutility() const
{
    TrialCondition plain = *this;
    plain.design.rules.futilityCount = 0;
    plain.design.rules.predictsFutility = false;
    for (Look& look : plain.looks)
        look.futileBelow = Look::untested;
    return plain;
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
        if (design.model.isSurvival())
            information *= -std::expm1(-std::exp(level) * schedule.gap * (schedule.followUp + schedule.patients / 2.0));
        if (schedule.lookUnit == LookUnit::Events)
            information = std::min(information, double{looks.back().target});
        variance += 1 / (information * share(arm));
    }
    return std::sqrt(variance);
}

} // namespace warpfit::power

#include "core/analyses/power/settings/design/nulls.h"

#include <algorithm>

namespace warpfit::power {

std::vector<Null> nullsOf(const TrialCondition& condition)
{
    const Rules& rules = condition.design.rules;
    const std::int64_t* const weights = condition.design.schedule.weights + 1;
    const int effects = condition.design.model.effects();
    std::vector<Null> nulls;
    for (const int criterion : condition.weakestCriteria()) {
        Null null{condition, condition.criteria[criterion].given};
        const Margin margin = rules.margins[rules.marginOf[criterion]];
        if (const double treated = 1 / (1 + std::exp(-condition.typicalIntercept)) + margin.value;
            margin.isDifference && std::abs(treated - 0.5) > 0.5 + 1e-6)
            continue;
        Truth& truth = null.condition.design.truth;
        truth.effects[0] = {.a = margin.value};
        truth.sharesEffect = true;
        truth.form = margin.isDifference ? EffectForm::RateDifference : EffectForm::Effect;
        std::ranges::fill(truth.survival.logRatios, 0);
        null.condition.typicalEffect = condition.effectAt(criterion);
        if (!rules.needsAllArms || effects == 1)
            nulls.push_back(null);
        for (int effect = 0; rules.needsAllArms && effects > 1 && effect < effects; ++effect) {
            null.condition.design.rules.judgedEffect = effect;
            if (std::count(weights, weights + effect, weights[effect]) == 0)
                nulls.push_back(null);
        }
    }
    return nulls;
}

bool isOwnNull(const TrialCondition& condition)
{
    const bool judgesAllArms = condition.design.rules.needsAllArms && condition.design.model.effects() > 1;
    return condition.isNull() && condition.weakestCriteria().size() == 1 && !judgesAllArms &&
           !nullsOf(condition).empty();
}

} // namespace warpfit::power

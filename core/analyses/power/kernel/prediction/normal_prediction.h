#pragma once

// The predictive probability of efficacy for a normal outcome under flat priors (Spiegelhalter, Freedman and Blackburn
// 1986). With z the normal score of the present probability, c that of the last threshold, and s the effect's expected
// final variance over its present one, it is Φ((z − c·√s)/√(1 − s)). All criteria follow one estimate, so the hardest
// decides.

#include "core/analyses/power/kernel/posterior/student_posterior.h"

namespace warpfit::power {

/// The chance that a score ends above the threshold whose tail this is. It is centred on `score`.
template <class V>
WARPFIT_HOST_DEVICE V chanceOfPassing(V score, V thresholdScale, float tail, V spread)
{
    if (tail == Look::untested)
        return V(0.0F);
    const V threshold = normalScore(Tails<V>{V(1 - tail), V(tail)});
    return normalTails(clamp(fma(-threshold, thresholdScale, score) / max(spread, V(1e-6F)), V(-12.0F), V(12.0F)))
        .below;
}

template <class V>
WARPFIT_NOINLINE V predictNormal(const Design& design, const Look& last, const SufficientStatistics<V>& statistics,
                                 const Outlook<V>& outlook, MaskOf<V> lanes)
{
    const Model& model = design.model;
    V present(0.0F);
    V expected(0.0F);
    V added(0.0F);
    for (int arm = 0; arm < 2; ++arm) {
        const V more = fma(outlook.coming[arm], outlook.retained[arm],
                           outlook.unassigned * V(outlook.kept * design.schedule.share(arm)));
        present += V(1.0F) / statistics.arms[arm].patients;
        expected += V(1.0F) / (statistics.arms[arm].patients + more);
        added += more;
    }
    if (model.hasCovariate) { // the imbalance so far stays, and the patients to come add their own by chance
        const V patients = statistics.arms[0].patients + statistics.arms[1].patients;
        const V imbalance =
            square(statistics.arms[1].meanCovariate - statistics.arms[0].meanCovariate) / statistics.spread;
        const V share = expected / present;
        expected +=
            (imbalance * square(share) + expected * (V(1.0F) - share) / patients) * patients / (patients + added);
        present += imbalance;
    }
    const V share = min(expected / present, V(1.0F));
    V chance(1.0F);
    for (int criterion = 0; criterion < design.rules.efficacyCount; ++criterion) {
        const float margin = design.rules.margins[design.rules.marginOf[criterion]].value;
        const V score =
            normalScore(studentPosteriorTails(leastSquaresEffect(model, statistics, 0), model.effect, margin, lanes));
        chance = min(chance, chanceOfPassing(design.rules.failsAbove(criterion) ? score : -score, sqrt(share),
                                             last.tailThresholds[criterion], sqrt(V(1.0F) - share)));
    }
    return chance;
}

} // namespace warpfit::power

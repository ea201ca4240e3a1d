#pragma once

// Each arm's mixture (arm_mixture.h) from its prior and its patients, given the slope and sigma.
//
// A normal prior and a normal mean are conjugate. A beta prior and binary outcomes are tabulated around the mode that
// they would have with half an event and half a non-event more, out to where the density has fallen by e⁻²⁶. That point
// is found by Newton's method on the beta that the counts give, and moved out where a covariate widens the density.

#include "core/analyses/power/kernel/posterior/arm_mixture.h"
#include "core/analyses/power/kernel/posterior/density.h"
#include "core/analyses/power/kernel/posterior/level_table.h"

namespace warpfit::power {

template <class V>
using MeanMixture = ArmMixture<V, NormalLevel<V>>;
template <class V>
using RateMixture = ArmMixture<V, LevelTable<V>>;

/// Returns the log of the arm's marginal likelihood, up to a constant.
template <class V>
WARPFIT_NOINLINE V findMean(const Density<V>& density, int index, V slope, V precision, MeanMixture<V>& mixture)
{
    const ArmData<V>& arm = density.data().arms[index];
    const ArmPrior& prior = density.model().priorOf(index);
    const V mean = fma(-slope, arm.meanCovariate - density.covariateMean(), arm.meanOutcome);
    const V variance = V(1.0F) / (precision * arm.patients);
    mixture.count = prior.count;
    spend(prior.count, 150);
    for (int i = 0; i < prior.count; ++i) {
        const auto [weight, centre, sd, logHeight] = prior.components[i];
        const V spread = sd == infinity ? V(1.0F) : variance + V(sd * sd);
        const V pull = sd == infinity ? V(0.0F) : (V(centre) - mean) / spread;
        mixture.levels[i] = {fma(pull, variance, mean), variance / fma(variance, V(1 / (sd * sd)), V(1.0F))};
        mixture.weights[i] = V(0.5F) * (log(V(weight * weight) * variance / spread) - pull * pull * spread);
    }
    return mixture.normalise();
}

namespace detail {

/// How far below the log odds of (a + ½)/(a + b + 1) the density of beta(a, b) has become negligible.
template <class V>
WARPFIT_HOST_DEVICE V reachBelow(V a, V b)
{
    const V fall(26.0F);
    const V odds = (a + V(0.5F)) / (b + V(0.5F));
    V reach = V(8.0F) * sqrt(V(1.0F) / (a + V(0.5F)) + V(1.0F) / (b + V(0.5F))) + (fall + V(4.0F)) / a;
    for (int step = 0; step < 4; ++step) {
        const V excess = -binomialRise(a, a + b, odds / (V(1.0F) + odds), -reach) - fall;
        reach -= max(excess, V(0.0F)) / (a - (a + b) * expit(log(odds) - reach));
    }
    return reach;
}

/// Moves `level` to the mode, and returns the SD there.
template <class V>
WARPFIT_HOST_DEVICE V findLevel(const LogisticArm<V>& arm, const ArmPrior::Component& prior, V slope, MaskOf<V> lanes,
                                V& level)
{
    V sd(1.0F);
    for (int step = 0; step < 30 && any(lanes); ++step) {
        ArmCurvature<V> sums = arm.curvature({level, slope}, nullptr);
        addBetaPrior({.a = prior.a + 0.5F, .b = prior.b + 0.5F}, level, sums);
        const V limit(3.0F / static_cast<float>(2 + step));
        sd = select(lanes, min(V(1.0F) / sqrt(sums.weight), V(2.0F)), sd);
        level += select(lanes, clamp(sums.score / sums.weight, -limit, limit), V(0.0F));
        lanes = lanes && square(sums.score) > V(0.1F) * sums.weight;
    }
    return sd;
}

} // namespace detail

/// The same for a binary outcome. `tables` has room for a LevelTable for each component, and `odds` for the patients.
template <class V>
WARPFIT_NOINLINE V findRate(const Density<V>& density, int index, V slope, MaskOf<V> lanes, Strided<V> tables,
                            Strided<V> odds, RateMixture<V>& mixture)
{
    const ArmData<V>& arm = density.data().arms[index];
    const ArmPrior& prior = density.model().priorOf(index);
    const bool hasCovariate = density.model().hasCovariate;
    const LogisticArm<V> patients = density.logisticArm(index);
    const MaskOf<V> isSteep = patients.tabulateOdds(slope, odds) && lanes;
    mixture.count = prior.count;
    for (int i = 0; i < prior.count; ++i) {
        const ArmPrior::Component& own = prior.components[i];
        const V a = arm.events + V(own.a);
        const V b = arm.patients - arm.events + V(own.b);
        const V plainSd = sqrt(V(1.0F) / (a + V(0.5F)) + V(1.0F) / (b + V(0.5F)));
        V centre = log((a + V(0.5F)) / (b + V(0.5F)));
        const V sd = hasCovariate ? detail::findLevel(patients, own, slope, lanes, centre) : plainSd;
        const V widening = max(sd / plainSd, V(1.0F));
        const V extra = abs(slope) * square(sd);
        mixture.weights[i] = mixture.levels[i].fill(
            tables.from(i * LevelTable<V>::scratchLength), centre, sd,
            centre - fma(widening, detail::reachBelow(a, b), extra),
            centre + fma(widening, detail::reachBelow(b, a), extra), [&](V level) {
                return logBetaPrior(own, level) + (hasCovariate ? patients.logLikelihood({level, slope}, odds, isSteep)
                                                                : density.armLog(index, {level, slope}, V(1.0F)));
            });
    }
    return mixture.normalise();
}

/// The tails of a treated arm's effect, or of a single arm's level.
template <class V, class Level>
WARPFIT_HOST_DEVICE Tails<V> effectTails(const Model& model, const ArmMixture<V, Level>* arms, int effect, V margin,
                                         bool isDifference)
{
    const Tails<V> tails =
        model.hasControl ? arms[0].contrast(arms[effect + 1], margin, isDifference) : arms[1].tails(margin);
    return {tails.below / (tails.below + tails.above), tails.above / (tails.below + tails.above)};
}

} // namespace warpfit::power

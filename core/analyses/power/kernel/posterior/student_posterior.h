#pragma once

// The posterior of an effect in a linear model whose other parameters integrate out (`Model::isStudent`). The effect's
// likelihood is then a Student t, with the residual degrees of freedom ν, around its least-squares estimate:
//   estimate = Δȳ − slope·Δx̄,   error² = s²·(1/n₀ + 1/n₁ + Δx̄²/S_xx),
// where Δ is treated less control, s² is the residual variance and S_xx the covariate's sum of squares within arms.
//
// Under a flat prior the posterior is that t. With a known sigma and a normal prior it is the conjugate normal.
// Otherwise prior × t is integrated on each side of the margin. A 12-point Gauss-Legendre rule within 5.5 standard
// errors of the estimate is used if ν ≥ 30, the prior is wider than the standard error, and the log prior changes by
// less than 0.8 per standard error. These limits are tuning choices. That rule gives a tail probability of exactly 0
// for a margin beyond its range. All other cases go to posterior_quadrature.h.

#include "core/analyses/power/kernel/posterior/posterior_quadrature.h"
#include "core/analyses/power/kernel/sufficient_statistics.h"

namespace warpfit::power {

template <class V>
WARPFIT_HOST_DEVICE Estimate<V> leastSquaresEffect(const Model& model, const SufficientStatistics<V>& statistics,
                                                   int effect)
{
    const ArmData<V>& control = statistics.arms[0];
    const ArmData<V>& treated = statistics.arms[effect + 1];
    V value = treated.meanOutcome - control.meanOutcome;
    V variance = (control.patients + treated.patients) / (control.patients * treated.patients);
    if (model.hasCovariate) { // chance imbalance between the arms costs precision
        const V imbalance = treated.meanCovariate - control.meanCovariate;
        value = fma(-statistics.slope, imbalance, value);
        variance += imbalance * imbalance / statistics.spread;
    }
    if (!model.estimatesSigma())
        return {value, V(model.sigma.location) * sqrt(variance), V(asGoodAsNormal)};
    const V degrees = residualDegrees(model, statistics);
    return {value, sqrt(variance * statistics.residualSquares / degrees), degrees};
}

namespace detail {

/// `logStudent` for |z| ≤ 5.5 and 30 or more degrees of freedom, where a short series takes the logarithm's place.
template <class V>
WARPFIT_HOST_DEVICE V logNearlyNormal(V z, V inverseDegrees)
{
    // ln(1 + z²/ν) = 2·atanh(z²/(2ν + z²))
    const V scaled = z * z / fma(z * z, inverseDegrees, V(2.0F));
    const V ratio = scaled * inverseDegrees;
    return scaled * (V(-1.0F) - inverseDegrees) * polynomial(ratio * ratio, 1.0F / 7, 1.0F / 5, 1.0F / 3, 1.0F);
}

/// Integrates with twelve nodes on each side of the margin, within 5.5 standard errors of the estimate. That is enough
/// where the data outweigh the prior.
template <class V>
WARPFIT_HOST_DEVICE Tails<V> integrateNearEstimate(const Estimate<V>& estimate, const Prior& prior, float margin)
{
    const V reach(5.5F);
    const V cut = clamp((V(margin) - estimate.value) / estimate.error, -reach, reach);
    const V centre = (estimate.value - V(prior.location)) * V(1 / prior.scale);
    const V slope = estimate.error * V(1 / prior.scale);
    const V inverseDegrees = V(1.0F) / estimate.degrees;
    // With a small odd number of degrees of freedom, as the usual priors have, the density needs no logarithm either.
    const int whole = prior.degrees < 10 ? static_cast<int>(prior.degrees) : 0;
    const int power = static_cast<float>(whole) == prior.degrees && whole % 2 == 1 ? (whole + 1) / 2 : 0;
    const V atCentre = power == 0 ? logStudent(centre, prior.degrees) : fma(centre, centre, V(prior.degrees));
    // Short loops keep a CPU busier than one long chain for each node would.
    const auto mass = [&](V from, V to) {
        constexpr int nodes = 12;
        V densities[nodes];
        V factors[nodes];
        int i = 0;
        forEachGaussNode<nodes>([&](float node, float /*weight*/) {
            const V z = fma(to - from, V(node), from);
            const V inPrior = fma(slope, z, centre);
            densities[i] = logNearlyNormal(z, inverseDegrees);
            if (power == 0)
                densities[i] = densities[i] + logStudent(inPrior, prior.degrees) - atCentre;
            factors[i++] = power == 0 ? V(1.0F) : atCentre / fma(inPrior, inPrior, V(prior.degrees));
        });
        for (V& density : densities)
            density = Lanes<V>::expOfModerate(density);
        for (int k = 0; k < power; ++k) {
            WARPFIT_UNROLL
            for (i = 0; i < nodes; ++i)
                densities[i] *= factors[i];
        }
        V sum(0.0F);
        i = 0;
        forEachGaussNode<nodes>([&](float /*node*/, float weight) { sum = fma(V(weight), densities[i++], sum); });
        return sum * (to - from);
    };
    const V below = mass(-reach, cut);
    const V above = mass(cut, reach);
    return {below / (below + above), above / (below + above)};
}

} // namespace detail

/// The effect's posterior probability on each side of `margin`, in the lanes that are `wanted`.
template <class V>
WARPFIT_HOST_DEVICE Tails<V> studentPosteriorTails(const Estimate<V>& estimate, const Prior& prior, float margin,
                                                   MaskOf<V> wanted)
{
    const bool knowsSigma = all(estimate.degrees == V(asGoodAsNormal));
    if (prior.isFlat()) {
        const V t = (V(margin) - estimate.value) / estimate.error;
        return knowsSigma ? normalTails(t) : studentTails(t, estimate.degrees);
    }
    const V apart = estimate.value - V(prior.location);
    const V priorPrecision = matchingPrecision(apart, V(prior.scale), prior.degrees);
    if (knowsSigma && prior.isNormal()) {
        const V dataPrecision = V(1.0F) / square(estimate.error);
        const V pull = fma(V(margin) - estimate.value, dataPrecision, V(margin - prior.location) * priorPrecision);
        return normalTails(pull / sqrt(dataPrecision + priorPrecision));
    }

    const float priorWidth = prior.scale / sqrt(1 + 3 / prior.degrees);
    const MaskOf<V> easy = estimate.degrees >= V(30.0F) && estimate.error < V(priorWidth) &&
                           abs(apart) * priorPrecision * estimate.error < V(0.8F);
    const MaskOf<V> hard = wanted && !easy;
    Tails<V> tails{V(0.5F), V(0.5F)};
    if (any(easy))
        tails = detail::integrateNearEstimate(estimate, prior, margin);
    return any(hard) ? select(hard, integratePosterior(estimate, prior, margin, hard).tails, tails) : tails;
}

/// The posterior's summary under a flat prior. The SD is infinite with two degrees of freedom or fewer.
template <class V>
WARPFIT_HOST_DEVICE Summary<V> studentSummary(const Estimate<V>& estimate)
{
    // Abramowitz and Stegun 26.7.5 at 97.5 %, and the exact values where that is not good to five digits.
    V reach = polynomial(V(1.0F) / estimate.degrees, 1.58953405F, 2.55584968F, 2.82249862F, 2.37227123F, 1.95996398F);
    const float exact[] = {12.7062047F, 4.30265273F, 3.18244631F, 2.77644511F, 2.57058184F, 2.44691185F, 2.36462425F};
    for (int i = 0; i < 7; ++i)
        reach = select(estimate.degrees == V(static_cast<float>(i + 1)), V(exact[i]), reach);
    reach *= estimate.error;
    const V sd = estimate.error * sqrt(estimate.degrees / max(estimate.degrees - V(2.0F), V(0.0F)));
    return {estimate.value, sd, {estimate.value - reach, estimate.value, estimate.value + reach}};
}

} // namespace warpfit::power

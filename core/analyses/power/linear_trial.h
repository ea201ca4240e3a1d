#pragma once

// A trial with a normal outcome. With flat priors on the other coefficients and 1/σ on sigma, the effect's likelihood
// is a Student t around its least-squares estimate.

#include "core/analyses/power/posterior_quadrature.h"
#include "core/math/random.h"

namespace warpfit::power {

/// Draws the estimate and its standard error from their exact joint law, so the cost does not grow with the trial.
template <class V>
WARPFIT_KERNEL Estimate<V> simulateEstimate(const TrialDesign& design, const RandomItems<V>& random)
{
    enum Purpose : std::uint8_t { Normals, CovariateSpread, Residuals };
    const RandomWords<V> bits = random.words(Normals, 0);
    const NormalPair<V> z = normalPair<V>(bits.word[0], bits.word[1]);
    V variance(1 / static_cast<float>(design.patients[0]) + 1 / static_cast<float>(design.patients[1]));
    if (design.hasCovariate) // chance imbalance of the covariate between the arms costs precision
        variance *=
            V(1.0F) + z.second * z.second / max(chiSquared(random, CovariateSpread, design.total() - 2), V(1e-12F));
    const V value = fma(sqrt(variance), z.first, V(design.effect));
    if (design.knownSigma > 0)
        return {value, V(design.knownSigma) * sqrt(variance), infinity};
    const auto degrees = static_cast<float>(design.residualDegrees());
    const V squares = max(chiSquared(random, Residuals, design.residualDegrees()), V(1e-12F));
    return {value, sqrt(variance * squares * V(1 / degrees)), degrees};
}

namespace detail {

/// `logStudent` for |z| ≤ 5.5 and 30 or more degrees of freedom, where a short series takes the logarithm's place.
template <class V>
WARPFIT_KERNEL V logNearlyNormal(V z, float degrees)
{
    // ln(1 + z²/ν) = 2·atanh(z²/(2ν + z²))
    const V scaled = z * z / fma(z * z, V(1 / degrees), V(2.0F));
    const V ratio = scaled * V(1 / degrees);
    return scaled * V(-1 - 1 / degrees) * polynomial(ratio * ratio, 1.0F / 7, 1.0F / 5, 1.0F / 3, 1.0F);
}

/// Twelve nodes on each side of the margin, within 5.5 standard errors. Enough where the data outweigh the prior.
template <class V>
WARPFIT_KERNEL Tails<V> integrateNearEstimate(const Estimate<V>& estimate, const Prior& prior, float margin)
{
    const V reach(5.5F);
    const V cut = clamp((V(margin) - estimate.value) / estimate.error, -reach, reach);
    const V centre = (estimate.value - V(prior.location)) * V(1 / prior.scale);
    const V slope = estimate.error * V(1 / prior.scale);
    const V atCentre = logStudent(centre, prior.degrees);
    // With a small odd number of degrees of freedom, as the usual priors have, the density needs no logarithm either.
    const int power =
        prior.degrees < 10 && ::fmodf(prior.degrees, 2) == 1 ? static_cast<int>(prior.degrees + 1) / 2 : 0;
    const V baseAtCentre = fma(centre, centre, V(prior.degrees));
    const auto density = [&](V z) {
        const V inPrior = fma(slope, z, centre);
        if (power == 0)
            return exp(logNearlyNormal(z, estimate.degrees) + logStudent(inPrior, prior.degrees) - atCentre);
        const V factor = baseAtCentre / fma(inPrior, inPrior, V(prior.degrees));
        V product = exp(logNearlyNormal(z, estimate.degrees));
        for (int i = 0; i < power; ++i)
            product *= factor;
        return product;
    };
    const auto mass = [&](V from, V to) {
        V sum(0.0F);
        forEachGaussNode<12>(
            [&](float node, float weight) { sum = fma(V(weight), density(fma(to - from, V(node), from)), sum); });
        return sum * (to - from);
    };
    const V below = mass(-reach, cut);
    const V above = mass(cut, reach);
    return {below / (below + above), above / (below + above)};
}

} // namespace detail

/// The effect's posterior probability on each side of `margin`.
template <class V>
WARPFIT_KERNEL Tails<V> linearTails(const Estimate<V>& estimate, const Prior& prior, float margin)
{
    const bool normalLikelihood = estimate.degrees == infinity;
    if (prior.isFlat()) {
        const V t = (V(margin) - estimate.value) / estimate.error;
        return normalLikelihood ? normalTails(t) : studentTails(t, static_cast<int>(estimate.degrees));
    }
    const V apart = estimate.value - V(prior.location);
    const V priorPrecision = matchingPrecision(apart, V(prior.scale), prior.degrees);
    if (normalLikelihood && prior.isNormal()) {
        const V dataPrecision = V(1.0F) / square(estimate.error);
        const V pull = fma(V(margin) - estimate.value, dataPrecision, V(margin - prior.location) * priorPrecision);
        return normalTails(pull / sqrt(dataPrecision + priorPrecision));
    }

    const float priorWidth = prior.scale / sqrt(1 + 3 / prior.degrees);
    const MaskOf<V> easy = everyLane<V>(estimate.degrees >= 30) && estimate.error < V(priorWidth) &&
                           abs(apart) * priorPrecision * estimate.error < V(0.8F);
    Tails<V> tails{V(0.5F), V(0.5F)};
    if (any(easy))
        tails = detail::integrateNearEstimate(estimate, prior, margin);
    if (all(easy))
        return tails;
    const auto likelihood = [&estimate](V offset, MaskOf<V> /*lanes*/) {
        return logStudent(offset / estimate.error, estimate.degrees);
    };
    return select(easy, tails, integratePosterior(estimate, prior, margin, !easy, likelihood));
}

} // namespace warpfit::power

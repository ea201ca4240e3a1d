#pragma once

// Computes a network's inputs from a two-arm trial, with a rough posterior mean m₀ and SD s₀ of the effect θ. The
// network only has to give the distribution of u = (θ − m₀)/s₀. The effect's prior has location μ and scale τ.
//
// For a normal outcome with least-squares estimate μ + d, standard error se and ν degrees of freedom,
//   v = τ² (plus d²/4 under a t prior),   w = v/(v + se²),   m₀ = μ + w·d,   s₀ = se·√w,
// and the inputs are asinh(d/√(τ² + se²)), ln(se/τ) and 1/√ν.
//
// For a binary outcome, m₀ and s₀ come from five Newton steps towards the mode, each clipped to ±2. The inputs are the
// asinh of the intercept, the effect and any slope; ln s₀; and 1/√(count + ½) of each arm's events and non-events.
//
// The constants and transformations are tuning choices. A saved network is valid only with those it was trained with.

#include "core/analyses/power/kernel/posterior/density.h"
#include "core/analyses/power/kernel/posterior/student_posterior.h"
#include "core/analyses/power/neural/network.h"

namespace warpfit::power {

/// A rough posterior mean and SD of the effect, and the inputs from which the network corrects them.
template <class V>
struct NetworkInputs {
    V centre;
    V scale;
    SmallVector<V, maxInputs> inputs;
};

WARPFIT_HOST_DEVICE int inputCount(const Model& model)
{
    return model.family == Family::Linear ? 3 : (model.hasCovariate ? 8 : 7);
}

namespace detail {

template <class V>
WARPFIT_HOST_DEVICE NetworkInputs<V> linearNetworkInputs(const Model& model, const SufficientStatistics<V>& statistics)
{
    const Estimate<V> estimate = leastSquaresEffect(model, statistics, 0);
    const V apart = estimate.value - V(model.effect.location);
    const V prior(square(model.effect.scale));
    const V error = square(estimate.error);
    const V widened = model.effect.isNormal() ? prior : fma(V(0.25F) * apart, apart, prior);
    const V weight = widened / (widened + error);
    return {fma(weight, apart, V(model.effect.location)),
            estimate.error * sqrt(weight),
            {{inverseSinh(apart / sqrt(prior + error)), log(estimate.error / V(model.effect.scale)),
              V(1.0F) / sqrt(estimate.degrees)}}};
}

/// Takes five Newton steps from the arms' crude log odds. Each t prior is replaced by the normal whose log density has
/// the same slope at the current point.
template <class V>
WARPFIT_NOINLINE NetworkInputs<V> binaryNetworkInputs(const Model& model, const SufficientStatistics<V>& statistics)
{
    const Density<V> density(model, statistics);
    Coefficients<V> beta = density.estimate();
    Curvature<V> at;
    V variance(1.0F);
    for (int pass = 0; pass < 5; ++pass) {
        density.findCurvature(beta, at);
        for (int i = 0; i < coefficientCount; ++i) {
            if (const Prior prior = density.prior(i); !prior.isFlat()) {
                const V offset = beta[i] - V(prior.location);
                at.exact(i, i) +=
                    matchingPrecision(offset, V(prior.scale), prior.degrees) - priorCurvature(prior, offset);
            }
        }
        const Factors<V> factors(at.exact);
        const Coefficients<V> step = factors.solve(at.gradient);
        for (int i = 0; i < coefficientCount; ++i)
            beta[i] += clamp(step[i], V(-2.0F), V(2.0F));
        variance = factors.inverseDiagonal(FirstEffect);
    }

    NetworkInputs<V> networkInputs{
        beta[FirstEffect], sqrt(variance), {{inverseSinh(beta[Intercept]), inverseSinh(beta[FirstEffect])}}};
    int next = 2;
    if (model.hasCovariate)
        networkInputs.inputs[next++] = inverseSinh(beta[Slope]);
    networkInputs.inputs[next++] = log(networkInputs.scale);
    for (int index = 0; index < 2; ++index) {
        const ArmData<V>& arm = statistics.arms[index];
        networkInputs.inputs[next++] = V(1.0F) / sqrt(arm.events + V(0.5F));
        networkInputs.inputs[next++] = V(1.0F) / sqrt(arm.patients - arm.events + V(0.5F));
    }
    return networkInputs;
}

} // namespace detail

template <class V>
WARPFIT_HOST_DEVICE NetworkInputs<V> networkInputsOf(const Model& model, const SufficientStatistics<V>& statistics)
{
    return model.family == Family::Linear ? detail::linearNetworkInputs(model, statistics)
                                          : detail::binaryNetworkInputs(model, statistics);
}

} // namespace warpfit::power

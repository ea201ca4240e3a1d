#pragma once

// What a network is told of a two-arm trial.

#include "core/analyses/power/kernel/density.h"
#include "core/analyses/power/kernel/student_posterior.h"
#include "core/analyses/power/neural/network.h"

namespace warpfit::power {

/// A rough posterior of the effect, which the network corrects, and the numbers that it does that from.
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

/// Five steps of Newton's method from the arms' crude log odds, with each t prior as the normal that pulls as hard.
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

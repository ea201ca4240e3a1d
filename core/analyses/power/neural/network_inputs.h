#pragma once

// What a network is told of a two-arm trial.

#include "core/analyses/power/kernel/density.h"
#include "core/analyses/power/kernel/student_posterior.h"
#include "core/analyses/power/neural/network.h"

namespace warpfit::power {

/// A rough posterior of the effect, which the network corrects, and the numbers that it does that from.
template <class V>
struct Sketch {
    V centre;
    V scale;
    SmallVector<V, mostInputs> inputs;
};

WARPFIT_KERNEL int inputCount(const Model& model)
{
    return model.family == Family::Linear ? 3 : (model.hasCovariate ? 8 : 7);
}

namespace detail {

template <class V>
WARPFIT_KERNEL Sketch<V> linearSketch(const Model& model, const Evidence<V>& evidence)
{
    const Estimate<V> estimate = leastSquaresEffect(model, evidence, 0);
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
WARPFIT_APART Sketch<V> binarySketch(const Model& model, const Evidence<V>& evidence)
{
    const Density<V> density(model, evidence);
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

    Sketch<V> sketch{
        beta[FirstEffect], sqrt(variance), {{inverseSinh(beta[Intercept]), inverseSinh(beta[FirstEffect])}}};
    int next = 2;
    if (model.hasCovariate)
        sketch.inputs[next++] = inverseSinh(beta[Slope]);
    sketch.inputs[next++] = log(sketch.scale);
    for (int index = 0; index < 2; ++index) {
        const ArmData<V>& arm = evidence.arms[index];
        sketch.inputs[next++] = V(1.0F) / sqrt(arm.events + V(0.5F));
        sketch.inputs[next++] = V(1.0F) / sqrt(arm.patients - arm.events + V(0.5F));
    }
    return sketch;
}

} // namespace detail

template <class V>
WARPFIT_KERNEL Sketch<V> sketchOf(const Model& model, const Evidence<V>& evidence)
{
    return model.family == Family::Linear ? detail::linearSketch(model, evidence)
                                          : detail::binarySketch(model, evidence);
}

} // namespace warpfit::power

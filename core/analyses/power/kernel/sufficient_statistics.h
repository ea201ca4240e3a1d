#pragma once

// The sufficient statistics of a trial, simulated or real, which are all that a posterior is computed from.
//
// A linear model needs each arm's size and means, and the within-arm least-squares fit on the covariate. A logistic
// model needs each arm's patients and events, and with a covariate every patient's value of it. An exponential model
// needs each arm's events and time at risk.
//
// Throughout the kernels, `V` is a float or a SIMD vector of floats, and each of its lanes holds a different trial.

#include "core/analyses/power/kernel/design.h"

namespace warpfit::power {

/// One arm's statistics. Each model family uses only some of them.
template <class V>
struct ArmData {
    V patients;
    V events;
    V exposure; ///< the total time at risk
    V meanOutcome;
    V meanCovariate;
    V eventCovariates;     ///< the sum of the covariate over the patients with an event
    Strided<V> covariates; ///< of each patient, if the model keeps them
    int rows;              ///< the most patients in any lane
};

template <class V>
struct SufficientStatistics {
    ArmData<V> arms[maxArms];
    // These three describe a linear model's least-squares fit.
    V spread; ///< the covariate's sum of squares within arms
    V slope;
    V residualSquares;
};

template <class V>
WARPFIT_HOST_DEVICE SufficientStatistics<V> noStatistics(const Model& model)
{
    const V zero(0.0F);
    SufficientStatistics<V> statistics;
    for (int arm = 0; arm < model.arms; ++arm)
        statistics.arms[arm] = {zero, zero, zero, zero, zero, zero, {}, 0};
    statistics.spread = statistics.slope = statistics.residualSquares = zero;
    return statistics;
}

/// Copies the statistics of real data into every lane. `covariates` are ordered by arm, and are copied to `scratch`.
template <class V>
WARPFIT_HOST_DEVICE SufficientStatistics<V> givenStatistics(const Model& model,
                                                            const SufficientStatistics<float>& given,
                                                            const float* covariates, Strided<V> scratch)
{
    SufficientStatistics<V> statistics{
        .spread = V(given.spread), .slope = V(given.slope), .residualSquares = V(given.residualSquares)};
    for (int index = 0; index < model.arms; ++index) {
        const ArmData<float>& arm = given.arms[index];
        statistics.arms[index] = {V(arm.patients),      V(arm.events),          V(arm.exposure), V(arm.meanOutcome),
                                  V(arm.meanCovariate), V(arm.eventCovariates), scratch,         arm.rows};
        spend(arm.rows, 10);
        for (int row = 0; row < arm.rows; ++row)
            scratch[row] = V(*covariates++);
        scratch = scratch.from(arm.rows);
    }
    return statistics;
}

template <class V>
WARPFIT_HOST_DEVICE V totalOf(V ArmData<V>::*field, const Model& model, const SufficientStatistics<V>& statistics)
{
    V sum(0.0F);
    for (int arm = 0; arm < model.arms; ++arm)
        sum += statistics.arms[arm].*field;
    return sum;
}

/// The degrees of freedom of a linear model's t: the patients less the coefficients, and one fewer under a flat prior
/// on sigma.
template <class V>
WARPFIT_HOST_DEVICE V residualDegrees(const Model& model, const SufficientStatistics<V>& statistics)
{
    const bool isFlat = model.sigmaPrior == SigmaPrior::Density && model.sigma.isFlat();
    return totalOf(&ArmData<V>::patients, model, statistics) -
           V(static_cast<float>(model.arms + (model.hasCovariate ? 1 : 0) + (isFlat ? 1 : 0)));
}

/// False with an empty arm, or too few patients for a linear model.
template <class V>
WARPFIT_HOST_DEVICE MaskOf<V> canBeAnalysed(const Model& model, const SufficientStatistics<V>& statistics)
{
    MaskOf<V> can = everyLane<V>(true);
    for (int arm = 0; arm < model.arms; ++arm)
        can = can && statistics.arms[arm].patients > V(0.0F);
    if (model.family != Family::Linear)
        return can;
    return can && residualDegrees(model, statistics) >= V(model.estimatesSigma() ? 1.0F : 0.0F);
}

/// An effect's posterior in five numbers.
template <class V>
struct Summary {
    static constexpr int size = 5;

    V mean;
    V sd;
    V quantiles[3]; ///< at 2.5, 50 and 97.5 %
};

WARPFIT_HOST_DEVICE float summaryLevel(int quantile)
{
    return 0.025F + 0.475F * static_cast<float>(quantile);
}

} // namespace warpfit::power

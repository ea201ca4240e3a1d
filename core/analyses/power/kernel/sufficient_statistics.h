#pragma once

// What an analysis knows of a trial, whether that is simulated or real.

#include "core/analyses/power/kernel/design.h"

namespace warpfit::power {

/// Each family uses only some of these.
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
struct Evidence {
    ArmData<V> arms[mostArms];
    // Of a linear model's least-squares fit:
    V spread; ///< the covariate's sum of squares within arms
    V slope;
    V residualSquares;
};

template <class V>
WARPFIT_KERNEL Evidence<V> noEvidence(const Model& model)
{
    const V zero(0.0F);
    Evidence<V> evidence;
    for (int arm = 0; arm < model.arms; ++arm)
        evidence.arms[arm] = {zero, zero, zero, zero, zero, zero, {}, 0};
    evidence.spread = evidence.slope = evidence.residualSquares = zero;
    return evidence;
}

/// Real data, in every lane. `covariates` are arm by arm, and are copied to `scratch`.
template <class V>
WARPFIT_KERNEL Evidence<V> givenEvidence(const Model& model, const Evidence<float>& given, const float* covariates,
                                         Strided<V> scratch)
{
    Evidence<V> evidence{
        .spread = V(given.spread), .slope = V(given.slope), .residualSquares = V(given.residualSquares)};
    for (int index = 0; index < model.arms; ++index) {
        const ArmData<float>& arm = given.arms[index];
        evidence.arms[index] = {V(arm.patients),      V(arm.events),          V(arm.exposure), V(arm.meanOutcome),
                                V(arm.meanCovariate), V(arm.eventCovariates), scratch,         arm.rows};
        spend(arm.rows, 10);
        for (int row = 0; row < arm.rows; ++row)
            scratch[row] = V(*covariates++);
        scratch = scratch.from(arm.rows);
    }
    return evidence;
}

template <class V>
WARPFIT_KERNEL V totalOf(V ArmData<V>::*field, const Model& model, const Evidence<V>& evidence)
{
    V sum(0.0F);
    for (int arm = 0; arm < model.arms; ++arm)
        sum += evidence.arms[arm].*field;
    return sum;
}

/// Of a linear model's t, which has one fewer under a flat prior on sigma.
template <class V>
WARPFIT_KERNEL V residualDegrees(const Model& model, const Evidence<V>& evidence)
{
    const bool isFlat = model.sigmaPrior == SigmaPrior::Density && model.sigma.isFlat();
    return totalOf(&ArmData<V>::patients, model, evidence) -
           V(static_cast<float>(model.arms + (model.hasCovariate ? 1 : 0) + (isFlat ? 1 : 0)));
}

/// False with an empty arm, or too few patients for a linear model.
template <class V>
WARPFIT_KERNEL MaskOf<V> canBeAnalysed(const Model& model, const Evidence<V>& evidence)
{
    MaskOf<V> can = everyLane<V>(true);
    for (int arm = 0; arm < model.arms; ++arm)
        can = can && evidence.arms[arm].patients > V(0.0F);
    if (model.family != Family::Linear)
        return can;
    return can && residualDegrees(model, evidence) >= V(model.estimatesSigma() ? 1.0F : 0.0F);
}

/// An effect's posterior in five numbers.
template <class V>
struct Summary {
    static constexpr int size = 5;

    V mean;
    V sd;
    V quantiles[3]; ///< at 2.5, 50 and 97.5 %
};

WARPFIT_KERNEL float summaryLevel(int quantile)
{
    return 0.025F + 0.475F * static_cast<float>(quantile);
}

} // namespace warpfit::power

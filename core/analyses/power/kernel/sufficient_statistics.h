#pragma once

// The sufficient statistics of a trial, simulated or real, which are all that a posterior is computed from.
//
// A linear model needs each arm's size and means, and the within-arm least-squares fit on the covariate. A logistic
// model needs each arm's patients and events, and with a covariate every patient's value of it. An exponential model
// needs each arm's events and time at risk, and Cox's model the numbers at risk at each event.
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

/// A row for each event: its weight, its time since entry, and the patients of each arm who are at risk then. In a lane
/// where a row is no event, its weight is 0.
template <class V>
struct RiskSets {
    Strided<V> table;
    int arms = 2;
    int rows = 0;

    [[nodiscard]] WARPFIT_HOST_DEVICE static int rowLength(int arms) { return arms + 2; }
    [[nodiscard]] WARPFIT_HOST_DEVICE V& weight(int row) const { return table[row * rowLength(arms)]; }
    [[nodiscard]] WARPFIT_HOST_DEVICE V& time(int row) const { return table[row * rowLength(arms) + 1]; }
    [[nodiscard]] WARPFIT_HOST_DEVICE V& atRisk(int row, int arm) const
    {
        return table[row * rowLength(arms) + 2 + arm];
    }
};

template <class V>
struct SufficientStatistics {
    ArmData<V> arms[maxArms];
    // These three describe a linear model's least-squares fit.
    V spread; ///< the covariate's sum of squares within arms
    V slope;
    V residualSquares;
    RiskSets<V> riskSets;
};

/// The outcomes of two arms that are still to come at a look.
template <class V>
struct Outlook {
    V coming[2];   ///< the patients whose arm is known
    V retained[2]; ///< the share of those who are expected not to drop out
    V unassigned;  ///< the patients whose arm is still to be drawn
    float kept;    ///< the same share of those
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

/// Puts the sums of real data in every lane of `statistics`.
template <class V>
WARPFIT_HOST_DEVICE void takeGiven(const Model& model, const SufficientStatistics<float>& given,
                                   SufficientStatistics<V>& statistics)
{
    statistics.spread = V(given.spread);
    statistics.slope = V(given.slope);
    statistics.residualSquares = V(given.residualSquares);
    statistics.riskSets.rows = given.riskSets.rows;
    for (int index = 0; index < model.arms; ++index) {
        const ArmData<float>& arm = given.arms[index];
        statistics.arms[index] = {V(arm.patients),
                                  V(arm.events),
                                  V(arm.exposure),
                                  V(arm.meanOutcome),
                                  V(arm.meanCovariate),
                                  V(arm.eventCovariates),
                                  statistics.arms[index].covariates,
                                  arm.rows};
    }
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
    for (int arm = model.hasControl ? 0 : 1; arm < model.arms; ++arm)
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

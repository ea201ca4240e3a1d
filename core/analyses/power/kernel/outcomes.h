#pragma once

// Simulates normal and binary outcomes. They are independent of the trial's schedule, so each look just adds to each
// arm the number of new outcomes that the enrolment gives. The covariate x is standard normal.
//
// Normal outcomes, y = level + slope·x + σ·ε, are not drawn one by one. For m new patients in an arm, the means of x
// and ε are independent N(0, 1/m). Their pooled within-arm sums of squares and products are Wishart with d = Σ (m − 1)
// degrees of freedom, and are drawn by Bartlett's decomposition from a χ²_d, a standard normal and a χ²_{d−1}. Each
// stage is merged into the running regression of ε on x by recursive least squares. The floors of 10⁻¹² on the sums of
// squares only prevent division by zero.
//
// Binary outcomes are drawn for each patient, with P(event) = expit(level + slope·x).

#include "core/analyses/power/kernel/sufficient_statistics.h"
#include "core/analyses/power/kernel/truth.h"
#include "core/math/distributions.h"

namespace warpfit::power {

/// Draws each stage's sufficient statistics from their exact distribution, so the cost does not grow with the trial's
/// size.
template <class V>
class NormalOutcomes {
public:
    WARPFIT_HOST_DEVICE explicit NormalOutcomes(const Model& model) : m_model(model)
    {
        for (int arm = 0; arm < model.arms; ++arm)
            m_arms[arm] = {V(0.0F), V(0.0F), V(0.0F)};
    }

    /// Draws the new patients' outcomes and updates `statistics`, whose counts of patients must already be those of
    /// this look.
    WARPFIT_HOST_DEVICE void update(int look, const TrueValues<V>& truth, const RandomItems<V>& random,
                                    SufficientStatistics<V>& statistics)
    {
        V degrees(0.0F); // within the arms' new patients
        RandomWords<V> bits{};
        const auto normals = [&](int pair) {
            if (pair % 2 == 0)
                bits = random.words(sequenceOf(Purpose::Outcomes, look), pair / 2);
            return pair % 2 == 0 ? normalPair<V>(bits.word[0], bits.word[1])
                                 : normalPair<V>(bits.word[2], bits.word[3]);
        };
        for (int arm = 0; arm < m_model.arms; ++arm) {
            const V added = statistics.arms[arm].patients - m_arms[arm].patients;
            degrees += max(added - V(1.0F), V(0.0F));
            addMeans(m_arms[arm], added, normals(arm), look > 0);
        }
        if (m_model.hasCovariate) { // Bartlett's factor of a Wishart matrix
            const V across = select(degrees > V(0.0F), normals(m_model.arms).first, V(0.0F));
            addRow(sqrt(chiSquared(random, sequenceOf(Purpose::Spread, look), degrees)), across);
            degrees -= V(1.0F);
        }
        if (m_model.estimatesSigma())
            m_squares += chiSquared(random, sequenceOf(Purpose::Residuals, look), degrees);

        for (int arm = 0; arm < m_model.arms; ++arm) {
            const Means& means = m_arms[arm];
            statistics.arms[arm].meanCovariate = means.covariate;
            statistics.arms[arm].meanOutcome =
                fma(truth.sigma, means.noise, fma(truth.covariate, means.covariate, truth.level(arm)));
        }
        statistics.spread = max(m_spread, V(1e-12F));
        statistics.slope = fma(truth.sigma, m_slope, truth.covariate);
        statistics.residualSquares = square(truth.sigma) * max(m_squares, V(1e-12F));
    }

private:
    struct Means {
        V patients;
        V covariate;
        V noise;
    };

    WARPFIT_HOST_DEVICE void addMeans(Means& means, V added, NormalPair<V> z, bool hasEarlier)
    {
        const V error = V(1.0F) / sqrt(max(added, V(1.0F)));
        const V covariateStep = m_model.hasCovariate ? fma(z.first, error, -means.covariate) : V(0.0F);
        const V noiseStep = fma(z.second, error, -means.noise);
        const V share = added / max(means.patients + added, V(1.0F));
        if (hasEarlier) {
            const V weight = sqrt(means.patients * share);
            addRow(weight * covariateStep, weight * noiseStep);
        }
        means = {means.patients + added, fma(share, covariateStep, means.covariate),
                 fma(share, noiseStep, means.noise)};
    }

    /// Updates the regression of the noise on the covariate, without the cancellation of sums of squares.
    WARPFIT_HOST_DEVICE void addRow(V covariate, V noise)
    {
        const V spread = fma(covariate, covariate, m_spread);
        const V gain = covariate / max(spread, V(1e-30F));
        const V miss = fma(-m_slope, covariate, noise);
        m_squares = fma(miss * miss, select(spread > V(0.0F), m_spread / spread, V(1.0F)), m_squares);
        m_slope = fma(gain, miss, m_slope);
        m_spread = spread;
    }

    const Model& m_model;
    Means m_arms[maxArms];
    V m_spread = V(0.0F);
    V m_slope = V(0.0F);
    V m_squares = V(0.0F);
};

/// Draws the outcomes of an arm's patients from number `before` up to `arm.patients`. Their covariates are stored in
/// `arm.covariates`.
template <class V>
WARPFIT_NOINLINE void addBinaryOutcomes(int index, V before, bool hasCovariate, const TrueValues<V>& truth,
                                        const RandomItems<V>& random, ArmData<V>& arm)
{
    const auto rows = static_cast<int>(greatestLane(arm.patients));
    const int rowsPerDraw = hasCovariate ? 2 : 4;
    const V level = truth.level(index);
    const V baseRate = expit(level);
    V events = arm.events;
    V eventCovariates = arm.eventCovariates;
    V covariates = arm.meanCovariate * before;
    const auto add = [&](int row, V x, V share) {
        const V number(static_cast<float>(row));
        const MaskOf<V> isNew = number >= before && number < arm.patients;
        const MaskOf<V> isEvent = isNew && share <= (hasCovariate ? expit(fma(truth.covariate, x, level)) : baseRate);
        events += oneWhere<V>(isEvent);
        if (hasCovariate && row < rows) {
            eventCovariates += select(isEvent, x, V(0.0F));
            covariates += select(isNew, x, V(0.0F));
            arm.covariates[row] = x;
        }
    };
    const auto firstRow = static_cast<int>(-greatestLane(-before));
    spend(rows - firstRow, hasCovariate ? 160 : 45);
    for (int draw = firstRow / rowsPerDraw; draw * rowsPerDraw < rows; ++draw) {
        const RandomWords<V> bits = random.words(sequenceOf(Purpose::Outcomes, index), draw);
        if (hasCovariate) {
            const NormalPair<V> xs = normalPair<V>(bits.word[0], bits.word[1]);
            add(2 * draw, xs.first, uniform<V>(bits.word[2]));
            add(2 * draw + 1, xs.second, uniform<V>(bits.word[3]));
        } else {
            WARPFIT_UNROLL
            for (int k = 0; k < 4; ++k)
                add(4 * draw + k, V(0.0F), uniform<V>(bits.word[k]));
        }
    }
    arm.events = events;
    arm.eventCovariates = eventCovariates;
    arm.meanCovariate = covariates / max(arm.patients, V(1.0F));
    arm.rows = hasCovariate ? rows : 0;
}

} // namespace warpfit::power

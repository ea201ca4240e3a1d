#pragma once

// The log likelihood of one arm's binary outcomes, and its derivatives, where they depend on a covariate:
//   η_i = level + slope·(x_i − centre),   ℓ = Σ [y_i·η_i − ln(1 + e^η_i)].
// The outcomes enter only through Σ y_i and Σ y_i·x_i, so only the covariates are kept for each patient.
//
// The sums are arranged for single precision. The terms that hold y are shared equally among the patients, so that no
// two large totals are subtracted. The logarithms are taken of products of 16 or 64 factors, each within a factor of 2
// of 1, which saves most of them and cannot overflow. The limits on exponents (12, 30 and −60) keep products within the
// range of a float.

#include "core/analyses/power/kernel/outcomes.h"

namespace warpfit::power {

/// The derivatives of an arm's log likelihood with respect to its level and the slope. The second derivatives (the
/// weights) are negated.
template <class V>
struct ArmCurvature {
    V score;
    V slopeScore;
    V weight;
    V crossWeight;
    V slopeWeight;
};

template <class V>
struct Line {
    V level;
    V slope;
};

/// The rise in the log likelihood of `events` among `patients` when the log odds of `rate` move by `step`.
template <class V>
WARPFIT_HOST_DEVICE V binomialRise(V events, V patients, V rate, V step)
{
    // Swapping events and non-events where needed makes the step negative, so that nothing overflows.
    const MaskOf<V> rises = step > V(0.0F);
    return -fma(select(rises, patients - events, events), abs(step),
                patients * log1p(select(rises, V(1.0F) - rate, rate) * expm1(-min(abs(step), V(60.0F)))));
}

/// The log of a beta prior's weight times its density on the log odds. It is that of a successes in a + b patients.
template <class V>
WARPFIT_HOST_DEVICE V logBetaPrior(const ArmPrior::Component& prior, V level)
{
    return V(prior.logHeight) + binomialRise(V(prior.a), V(prior.a + prior.b),
                                             V((prior.a + 0.5F) / (prior.a + prior.b + 1)),
                                             level - V(::logf((prior.a + 0.5F) / (prior.b + 0.5F))));
}

template <class V>
WARPFIT_HOST_DEVICE void addBetaPrior(const ArmPrior::Component& prior, V level, ArmCurvature<V>& sums)
{
    const V rate = expit(level);
    sums.score += fma(V(-prior.a - prior.b), rate, V(prior.a));
    sums.weight += V(prior.a + prior.b) * fma(-rate, rate, rate);
}

template <class V>
class LogisticArm {
public:
    WARPFIT_HOST_DEVICE LogisticArm(const ArmData<V>& arm, V centre)
        : m_arm(arm), m_centre(centre), m_rate(arm.events / max(arm.patients, V(1.0F))),
          m_meanProduct(fma(-centre, arm.events, arm.eventCovariates) / max(arm.patients, V(1.0F)))
    {
    }

    /// The terms of each score average near zero, so a float is precise enough for a million patients. The log
    /// likelihood is added to `logLikelihood` unless that is null; it is precise enough only for some thousands.
    [[nodiscard]] WARPFIT_HOST_DEVICE ArmCurvature<V> curvature(Line<V> line, V* logLikelihood) const
    {
        constexpr int rowsPerLog = 64;
        const V zero(0.0F);
        ArmCurvature<V> sums{zero, zero, zero, zero, zero};
        const V gain = fma(m_rate, line.level, m_meanProduct * line.slope);
        V number = zero;
        spend(m_arm.rows, 70);
        for (int first = 0; first < m_arm.rows; first += rowsPerLog) {
            // Two short loops keep a CPU busier than one long chain for each patient would.
            constexpr bool isSplit = Lanes<V>::width > 1;
            V chances[isSplit ? rowsPerLog : 1];
            const int end = first + rowsPerLog < m_arm.rows ? first + rowsPerLog : m_arm.rows;
            for (int row = first; isSplit && row < end; ++row)
                chances[row - first] = expit(fma(line.slope, m_arm.covariates[row] - m_centre, line.level));
            V linear = zero;
            V product(1.0F);
            for (int row = first; row < end; ++row, number += V(1.0F)) {
                const MaskOf<V> isIn = number < m_arm.patients;
                const V x = m_arm.covariates[row] - m_centre;
                const V eta = fma(line.slope, x, line.level);
                const V p = isSplit ? chances[row - first] : expit(eta);
                const V weight = select(isIn, fma(-p, p, p), zero);
                sums.score += select(isIn, m_rate - p, zero);
                sums.slopeScore += select(isIn, fma(-p, x, m_meanProduct), zero);
                sums.weight += weight;
                sums.crossWeight = fma(weight, x, sums.crossWeight);
                sums.slopeWeight = fma(weight * x, x, sums.slopeWeight);
                if (logLikelihood) {
                    linear += select(isIn, gain - max(eta, zero), zero);
                    product *= select(isIn, max(p, V(1.0F) - p), V(1.0F));
                }
            }
            if (logLikelihood)
                *logLikelihood += linear + log(product);
        }
        return sums;
    }

    /// The log likelihood at `to` less that at `from`, patient by patient: the totals are too large to subtract.
    [[nodiscard]] WARPFIT_NOINLINE V rise(Line<V> from, Line<V> to) const
    {
        constexpr int rowsPerLog = 16;
        const V zero(0.0F);
        const V gain = fma(m_rate, to.level - from.level, m_meanProduct * (to.slope - from.slope));
        V sum = zero;
        V number = zero;
        spend(m_arm.rows, 80);
        for (int first = 0; first < m_arm.rows; first += rowsPerLog) {
            // ln(1 + e^η) = max(η, 0) + ln(1 + e^−|η|)
            V linear = zero;
            V productFrom(1.0F);
            V productTo(1.0F);
            for (int row = first; row < first + rowsPerLog && row < m_arm.rows; ++row, number += V(1.0F)) {
                const MaskOf<V> isIn = number < m_arm.patients;
                const V x = m_arm.covariates[row] - m_centre;
                const V etaFrom = fma(from.slope, x, from.level);
                const V etaTo = fma(to.slope, x, to.level);
                linear += select(isIn, gain + (max(etaFrom, zero) - max(etaTo, zero)), zero);
                productFrom = fma(productFrom, select(isIn, lesserOdds(etaFrom), zero), productFrom);
                productTo = fma(productTo, select(isIn, lesserOdds(etaTo), zero), productTo);
            }
            sum += linear + log(productFrom / productTo);
        }
        return sum;
    }

    /// Fills `odds` with each patient's exp(slope·(x − centre)) for `logLikelihood`. Returns the lanes in which the
    /// slope is too steep for that table to be used.
    WARPFIT_HOST_DEVICE MaskOf<V> tabulateOdds(V slope, Strided<V> odds) const
    {
        V steepest(0.0F);
        spend(m_arm.rows, 50);
        for (int row = 0; row < m_arm.rows; ++row) {
            const MaskOf<V> isIn = V(static_cast<float>(row)) < m_arm.patients;
            const V logOdds = select(isIn, slope * (m_arm.covariates[row] - m_centre), V(0.0F));
            steepest = max(steepest, abs(logOdds));
            odds[row] = select(isIn, exp(min(logOdds, V(12.0F))), V(0.0F));
        }
        return steepest > V(12.0F);
    }

    /// The log likelihood relative to that at level 0 and slope 0. It uses the tabulated odds, so that many levels can
    /// be tried at one slope without an exponential for each patient.
    [[nodiscard]] WARPFIT_HOST_DEVICE V logLikelihood(Line<V> line, Strided<V> odds, MaskOf<V> isSteep) const
    {
        const V level = min(line.level, V(30.0F)); // beyond which ln(1 + e^η) is η
        const V base = exp(max(level, V(-60.0F)));
        V product(1.0F);
        V twos = -m_arm.patients;
        spend(m_arm.rows, 25);
        for (int row = 0; row < m_arm.rows; row += 2) {
            const V second = row + 1 < m_arm.rows ? fma(base, odds[row + 1], V(1.0F)) : V(1.0F);
            product *= fma(base, odds[row], V(1.0F)) * second;
            twos += Lanes<V>::takeExponent(product);
        }
        const V gain = fma(m_arm.events, level, (m_arm.events - m_arm.patients) * (line.level - level));
        const V quick = fma(m_arm.patients * m_meanProduct, line.slope, gain) -
                        fma(twos, V(0.693147181F), Lanes<V>::logOfPositive(product));
        return any(isSteep) ? select(isSteep, rise({V(0.0F), V(0.0F)}, line), quick) : quick;
    }

private:
    WARPFIT_HOST_DEVICE static V lesserOdds(V eta) { return Lanes<V>::expOfModerate(-min(abs(eta), V(30.0F))); }

    const ArmData<V>& m_arm;
    V m_centre;
    V m_rate;
    V m_meanProduct; ///< the mean of y·(x − centre)
};

} // namespace warpfit::power

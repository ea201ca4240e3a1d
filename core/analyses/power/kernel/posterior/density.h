#pragma once

// The joint log posterior density of every model, with its gradient and Hessian.
//
// The linear predictor of a patient in arm a with covariate x is
//   η = intercept + θ_a − Σ s_k·θ_k + slope·(x − x̄),
// where θ_0 = 0 and s_k is arm k's share of the patients. Since arm and covariate are centred, the intercept is the
// mean of η over the patients, which is what its prior refers to. The log likelihoods are
//   linear:       −n·ln σ − Σ (y − η)²/(2σ²)
//   logistic:     Σ [y·η − ln(1 + e^η)]
//   exponential:  Σ over the arms of [events·η − exposure·e^η].
// Cox's model has the partial likelihood and no intercept. Of an arm's beta priors, only the heaviest is taken here,
// and normal priors by arm are left out (arm_posterior.h). Each coefficient has an independent t, normal or flat prior.
// Sigma is parameterised by its logarithm, in which Jeffreys's prior is flat; any other prior on it gains the Jacobian
// term ln σ.
//
// To keep single precision, each arm's likelihood is written relative to a level near its maximum. Half an event (and
// for survival a tenth of a patient's mean exposure) is added to keep that level finite, which does not change the
// posterior. Exponents are limited to 60 to avoid overflow. The factors 2 and 0.1 in `addPrior` are tuning choices.

#include "core/analyses/power/kernel/posterior/logistic_arm.h"
#include "core/analyses/power/kernel/posterior/partial_likelihood.h"
#include "core/analyses/power/kernel/posterior/student_posterior.h"
#include "core/math/small_matrix.h"

namespace warpfit::power {

/// Indices of the coefficients. `LogSigma` is ln(σ/`Density::sigmaUnit()`). Coefficients that a model lacks stay 0.
enum Coefficient : std::uint8_t { Intercept, Slope, LogSigma, FirstEffect };
constexpr int coefficientCount = FirstEffect + maxEffects;

template <class V>
using Coefficients = SmallVector<V, coefficientCount>;
template <class V>
using Hessian = SymmetricMatrix<V, coefficientCount>;
template <class V>
using Factors = Cholesky<V, coefficientCount>;

/// The derivatives of the log posterior. The Hessians are negated.
template <class V>
struct Curvature {
    Coefficients<V> gradient;
    Hessian<V> exact;
    Hessian<V> steering; ///< positive definite, so that a step by it goes uphill
};

template <class V>
WARPFIT_HOST_DEVICE V logPrior(const Prior& prior, V fromLocation)
{
    return prior.isFlat() ? V(0.0F) : logStudent(fromLocation * V(1 / prior.scale), prior.degrees);
}

/// The negated second derivative of `logPrior`.
template <class V>
WARPFIT_HOST_DEVICE V priorCurvature(const Prior& prior, V fromLocation)
{
    const V precision = matchingPrecision(fromLocation, V(prior.scale), prior.degrees);
    return precision - square(precision * fromLocation) * V(2 / (prior.degrees + 1));
}

template <class V>
class Density {
public:
    /// `model` and `statistics` must outlive this object.
    WARPFIT_NOINLINE Density(const Model& model, const SufficientStatistics<V>& statistics)
        : m_model(model), m_data(statistics), m_total(totalOf(&ArmData<V>::patients, model, statistics)), m_centre(0.0F)
    {
        for (int arm = 0; arm < model.arms; ++arm) {
            m_shares[arm] = statistics.arms[arm].patients / m_total;
            m_centre = fma(m_shares[arm], statistics.arms[arm].meanCovariate, m_centre);
        }
        for (int arm = 0; arm < model.arms; ++arm)
            placeArm(arm);
        m_sigmaUnit = model.estimatesSigma() ? sqrt(statistics.residualSquares / m_total) : V(model.sigma.location);
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE const Model& model() const { return m_model; }
    [[nodiscard]] WARPFIT_HOST_DEVICE const SufficientStatistics<V>& data() const { return m_data; }
    [[nodiscard]] WARPFIT_HOST_DEVICE V patients() const { return m_total; }
    [[nodiscard]] WARPFIT_HOST_DEVICE V share(int arm) const { return m_shares[arm]; }
    [[nodiscard]] WARPFIT_HOST_DEVICE V covariateMean() const { return m_centre; }
    [[nodiscard]] WARPFIT_HOST_DEVICE V sigmaUnit() const { return m_sigmaUnit; }
    [[nodiscard]] WARPFIT_HOST_DEVICE LogisticArm<V> logisticArm(int arm) const { return {m_data.arms[arm], m_centre}; }

    [[nodiscard]] WARPFIT_HOST_DEVICE bool has(int coefficient) const
    {
        if (coefficient <= Slope)
            return coefficient == Slope ? m_model.hasCovariate : m_model.family != Family::Cox;
        return coefficient == LogSigma ? m_model.estimatesSigma() : coefficient < FirstEffect + m_model.effects();
    }

    /// A coefficient's prior. For `LogSigma` it is the prior of sigma itself, not of its logarithm.
    [[nodiscard]] WARPFIT_HOST_DEVICE Prior prior(int coefficient) const
    {
        if (!has(coefficient))
            return {};
        if (coefficient == LogSigma)
            return m_model.sigmaPrior == SigmaPrior::Density ? m_model.sigma : Prior{};
        return coefficient >= FirstEffect ? m_model.effect
                                          : (coefficient == Slope ? m_model.covariate : m_model.intercept);
    }

    /// A rough maximum-likelihood estimate, from which to start Newton's method.
    [[nodiscard]] WARPFIT_HOST_DEVICE Coefficients<V> estimate() const
    {
        auto beta = Coefficients<V>::filled(V(0.0F));
        for (int arm = 0; arm < m_model.arms; ++arm) {
            beta[Intercept] = fma(m_shares[arm], m_levels[arm], beta[Intercept]);
            if (arm > 0)
                beta[FirstEffect + arm - 1] = m_levels[arm] - m_levels[0];
        }
        beta[Slope] = m_model.hasCovariate ? m_data.slope : V(0.0F);
        return beta;
    }

    /// The arm's η at the covariate's mean.
    [[nodiscard]] WARPFIT_HOST_DEVICE V level(const Coefficients<V>& beta, int arm) const
    {
        V sum = arm == 0 ? V(0.0F) : beta[FirstEffect + arm - 1];
        for (int i = 0; i < m_model.effects(); ++i)
            sum = fma(-m_shares[i + 1], beta[FirstEffect + i], sum);
        return beta[Intercept] + sum;
    }

    /// 1/σ² of a linear model.
    [[nodiscard]] WARPFIT_HOST_DEVICE V precision(V logSigma) const
    {
        return m_model.family == Family::Linear ? exp(V(-2.0F) * logSigma) / square(m_sigmaUnit) : V(1.0F);
    }

    /// An arm's log likelihood, shifted to be near 0 at its maximum. A model that keeps covariates uses `LogisticArm`
    /// instead.
    [[nodiscard]] WARPFIT_HOST_DEVICE V armLog(int index, Line<V> line, V precision) const
    {
        const ArmData<V>& arm = m_data.arms[index];
        if (m_model.family == Family::Linear)
            return V(-0.5F) * precision * arm.patients * square(residual(index, line));
        const V step = line.level - m_levels[index];
        if (m_model.family == Family::Exponential)
            return fma(arm.events, step, -m_expected[index] * expm1(min(step, V(60.0F))));
        return binomialRise(arm.events, arm.patients, m_expected[index], step);
    }

    /// The terms of the log posterior that depend only on the slope and sigma.
    [[nodiscard]] WARPFIT_HOST_DEVICE V sharedLog(V slope, V logSigma) const
    {
        V sum = logPrior(prior(Slope), slope - V(m_model.covariate.location));
        if (m_model.family == Family::Linear && m_model.hasCovariate)
            sum -= V(0.5F) * precision(logSigma) * m_data.spread * square(slope - m_data.slope);
        if (m_model.estimatesSigma()) {
            sum -= m_total * fma(V(0.5F), expm1(V(-2.0F) * logSigma), logSigma);
            if (m_model.sigmaPrior == SigmaPrior::Density)
                sum += logSigma + logPrior(m_model.sigma, fma(m_sigmaUnit, exp(logSigma), V(-m_model.sigma.location)));
        }
        return sum;
    }

    /// The log posterior at `to` less that at `from`.
    [[nodiscard]] WARPFIT_HOST_DEVICE V rise(const Coefficients<V>& from, const Coefficients<V>& to) const
    {
        V sum = logOfSums(to) - logOfSums(from);
        for (int arm = 0; m_model.keepsCovariates() && arm < m_model.arms; ++arm)
            sum += logisticArm(arm).rise({level(from, arm), from[Slope]}, {level(to, arm), to[Slope]});
        return m_model.family == Family::Cox ? sum + partialRise(from, to) : sum;
    }

    /// The log posterior and its gradient, from one pass over the patients. With more than some thousands of patients
    /// the value loses precision; take it from `rise` instead.
    [[nodiscard]] WARPFIT_NOINLINE V logWithGradient(const Coefficients<V>& beta, Coefficients<V>& gradient) const
    {
        V sum = logOfSums(beta);
        Curvature<V> at; // the compiler drops the Hessians, which nothing reads
        differentiate(beta, at, &sum);
        gradient = at.gradient;
        return sum;
    }

    WARPFIT_NOINLINE void findCurvature(const Coefficients<V>& beta, Curvature<V>& at) const
    {
        differentiate(beta, at, nullptr);
    }

private:
    WARPFIT_HOST_DEVICE void differentiate(const Coefficients<V>& beta, Curvature<V>& at, V* patientLog) const
    {
        at.gradient = Coefficients<V>::filled(V(0.0F));
        at.exact = Hessian<V>::zero();
        if (m_model.family != Family::Cox)
            addArms(beta, at, patientLog);
        else if (m_model.effects() == 1)
            addRiskSets<1>(beta, at);
        else
            addRiskSets<maxEffects>(beta, at);
        if (m_model.family == Family::Cox && patientLog)
            *patientLog += partialRise(Coefficients<V>::filled(V(0.0F)), beta);
        at.steering = at.exact;
        if (m_model.estimatesSigma())
            addSigma(beta, at);
        for (int i = 0; i < coefficientCount; ++i) {
            if (!has(i))
                at.exact(i, i) = at.steering(i, i) = V(1.0F);
            else if (i != LogSigma && !prior(i).isFlat())
                addPrior(i, beta[i] - V(prior(i).location), at);
        }
    }

    template <int capacity>
    WARPFIT_HOST_DEVICE void addRiskSets(const Coefficients<V>& beta, Curvature<V>& at) const
    {
        const auto sums = PartialLikelihood<V, capacity>(m_model, m_data).derivatives(&beta[FirstEffect]);
        for (int j = 0; j < capacity; ++j) {
            at.gradient[FirstEffect + j] = sums.score[j];
            for (int k = 0; k <= j; ++k)
                at.exact(FirstEffect + j, FirstEffect + k) = sums.information(j, k);
        }
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE V partialRise(const Coefficients<V>& from, const Coefficients<V>& to) const
    {
        if (m_model.effects() == 1)
            return PartialLikelihood<V, 1>(m_model, m_data).rise(&from[FirstEffect], &to[FirstEffect]);
        return PartialLikelihood<V, maxEffects>(m_model, m_data).rise(&from[FirstEffect], &to[FirstEffect]);
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE bool hasBetaPriors() const
    {
        return m_model.hasArmPriors && m_model.family == Family::Logistic;
    }

    /// Chooses the level, near the arm's own estimate, relative to which its likelihood is written, so that differences
    /// keep their precision in a float.
    WARPFIT_HOST_DEVICE void placeArm(int index)
    {
        const ArmData<V>& arm = m_data.arms[index];
        const V events = arm.events + V(0.5F);
        if (m_model.family == Family::Linear) {
            m_levels[index] = fma(-m_data.slope, arm.meanCovariate - m_centre, arm.meanOutcome);
        } else if (m_model.family == Family::Logistic) {
            m_expected[index] = events / (arm.patients + V(1.0F));
            m_levels[index] = log(events / (arm.patients + V(1.0F) - events));
        } else {
            const V meanExposure = totalOf(&ArmData<V>::exposure, m_model, m_data) / m_total;
            const V rate = events / select(meanExposure > V(0.0F), fma(V(0.1F), meanExposure, arm.exposure), V(1.0F));
            m_expected[index] = rate * arm.exposure;
            m_levels[index] = log(rate);
        }
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE V residual(int arm, Line<V> line) const
    {
        return fma(m_data.slope - line.slope, m_data.arms[arm].meanCovariate - m_centre, m_levels[arm] - line.level);
    }

    /// The terms of the log posterior that need no loop over the patients.
    [[nodiscard]] WARPFIT_NOINLINE V logOfSums(const Coefficients<V>& beta) const
    {
        V sum = sharedLog(beta[Slope], beta[LogSigma]) +
                logPrior(m_model.intercept, beta[Intercept] - V(m_model.intercept.location));
        for (int i = 0; i < m_model.effects(); ++i)
            sum += logPrior(m_model.effect, beta[FirstEffect + i] - V(m_model.effect.location));
        const V noisePrecision = precision(beta[LogSigma]);
        for (int arm = 0; hasBetaPriors() && arm < m_model.arms; ++arm)
            sum += logBetaPrior(m_model.priorOf(arm).components[0], level(beta, arm));
        for (int arm = 0; !m_model.keepsCovariates() && m_model.family != Family::Cox && arm < m_model.arms; ++arm)
            sum += armLog(arm, {level(beta, arm), beta[Slope]}, noisePrecision);
        return sum;
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE ArmCurvature<V> armCurvature(int index, Line<V> line, V noisePrecision,
                                                                   V* patientLog) const
    {
        const ArmData<V>& arm = m_data.arms[index];
        const V zero(0.0F);
        if (m_model.family == Family::Linear) {
            const V x = arm.meanCovariate - m_centre;
            const V weight = arm.patients * noisePrecision;
            const V score = weight * residual(index, line);
            return {score, score * x, weight, weight * x, weight * x * x};
        }
        if (m_model.family == Family::Exponential) {
            const V expected = m_expected[index] * exp(min(line.level - m_levels[index], V(60.0F)));
            return {arm.events - expected, zero, expected, zero, zero};
        }
        if (m_model.hasCovariate)
            return logisticArm(index).curvature(line, patientLog);
        const V p = expit(line.level);
        return {fma(-arm.patients, p, arm.events), zero, arm.patients * fma(-p, p, p), zero, zero};
    }

    WARPFIT_HOST_DEVICE void addArms(const Coefficients<V>& beta, Curvature<V>& at, V* patientLog) const
    {
        const V noisePrecision = precision(beta[LogSigma]);
        ArmCurvature<V> arms[maxArms];
        for (int index = 0; index < m_model.arms; ++index) {
            ArmCurvature<V>& arm = arms[index] =
                armCurvature(index, {level(beta, index), beta[Slope]}, noisePrecision, patientLog);
            if (hasBetaPriors())
                addBetaPrior(m_model.priorOf(index).components[0], level(beta, index), arm);
            at.gradient[Intercept] += arm.score;
            at.gradient[Slope] += arm.slopeScore;
            at.exact(Intercept, Intercept) += arm.weight;
            at.exact(Slope, Intercept) += arm.crossWeight;
            at.exact(Slope, Slope) += arm.slopeWeight;
        }
        if (m_model.family == Family::Linear && m_model.hasCovariate) {
            at.gradient[Slope] += noisePrecision * m_data.spread * (m_data.slope - beta[Slope]);
            at.exact(Slope, Slope) += noisePrecision * m_data.spread;
        }
        for (int arm = 1; arm < m_model.arms; ++arm) {
            const int i = FirstEffect + arm - 1;
            at.gradient[i] = fma(-m_shares[arm], at.gradient[Intercept], arms[arm].score);
            at.exact(i, Intercept) = fma(-m_shares[arm], at.exact(Intercept, Intercept), arms[arm].weight);
            at.exact(i, Slope) = fma(-m_shares[arm], at.exact(Slope, Intercept), arms[arm].crossWeight);
            for (int other = 1; other <= arm; ++other) {
                const V contrast = V(other == arm ? 1.0F : 0.0F) - m_shares[arm];
                at.exact(i, FirstEffect + other - 1) =
                    contrast * arms[other].weight - m_shares[other] * at.exact(i, Intercept);
            }
        }
    }

    WARPFIT_HOST_DEVICE void addSigma(const Coefficients<V>& beta, Curvature<V>& at) const
    {
        V squares = m_data.residualSquares;
        if (m_model.hasCovariate)
            squares = fma(m_data.spread, square(beta[Slope] - m_data.slope), squares);
        for (int arm = 0; arm < m_model.arms; ++arm)
            squares = fma(m_data.arms[arm].patients, square(residual(arm, {level(beta, arm), beta[Slope]})), squares);
        squares *= precision(beta[LogSigma]);
        for (int i = 0; i < coefficientCount; ++i)
            at.exact(LogSigma, i) = V(2.0F) * (i == LogSigma ? squares : at.gradient[i]);
        at.gradient[LogSigma] = squares - m_total;
        at.steering(LogSigma, LogSigma) = squares + max(squares, m_total);
        if (m_model.sigmaPrior == SigmaPrior::Density) {
            const V sigma = m_sigmaUnit * exp(beta[LogSigma]);
            const V offset = sigma - V(m_model.sigma.location);
            const V belief = matchingPrecision(offset, V(m_model.sigma.scale), m_model.sigma.degrees) * sigma;
            at.gradient[LogSigma] += V(1.0F) - belief * offset;
            at.exact(LogSigma, LogSigma) += fma(priorCurvature(m_model.sigma, offset), sigma * sigma, belief * offset);
            at.steering(LogSigma, LogSigma) += belief * (sigma + max(offset, V(0.0F)));
        }
    }

    /// Adds a coefficient's prior. A t prior's log density is convex in its tails, so unless the data outweigh it,
    /// `steering` takes the precision of the matching normal, which gives the steps of the EM algorithm.
    WARPFIT_HOST_DEVICE void addPrior(int i, V offset, Curvature<V>& at) const
    {
        const V belief = matchingPrecision(offset, V(prior(i).scale), prior(i).degrees);
        const V curvature = priorCurvature(prior(i), offset);
        at.gradient[i] -= belief * offset;
        at.steering(i, i) += select(at.exact(i, i) > V(2.0F) * belief, max(curvature, V(0.1F) * belief), belief);
        at.exact(i, i) += curvature;
    }

    const Model& m_model;
    const SufficientStatistics<V>& m_data;
    V m_total;
    V m_centre; ///< the covariate's mean
    V m_sigmaUnit;
    V m_shares[maxArms];
    V m_levels[maxArms];
    V m_expected[maxArms]; ///< at `m_levels`: a binary outcome's rate, or the expected number of events
};

} // namespace warpfit::power

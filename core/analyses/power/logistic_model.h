#pragma once

// Logistic regression on the arm and a covariate. Both are centred, so that the intercept is the mean of η over the
// patients, which is what its prior is about.

#include "core/analyses/power/posterior_quadrature.h"
#include "core/math/small_matrix.h"

namespace warpfit::power {

/// The effect comes last, so that the last pivot of a Cholesky factorisation is its marginal precision.
enum Coefficient : std::uint8_t { Intercept, Slope, Effect };

template <class V>
using Coefficients = SmallVector<V, 3>;

/// Of an arm's outcomes the likelihood needs only two means.
template <class V>
struct BinaryArm {
    int patients;
    Strided<V> covariate; ///< centred over both arms; one zero if there is none
    V meanOutcome;
    V meanProduct; ///< of outcome and covariate
};

template <class V>
struct BinaryData {
    BinaryArm<V> arms[2];
    bool hasCovariate;

    [[nodiscard]] WARPFIT_KERNEL int total() const { return arms[0].patients + arms[1].patients; }
    /// The centred value of the arm's indicator.
    [[nodiscard]] WARPFIT_KERNEL float contrast(int arm) const
    {
        return static_cast<float>(arm) - static_cast<float>(arms[1].patients) / static_cast<float>(total());
    }
    /// Patients with no covariate are all alike, and one row stands for them.
    [[nodiscard]] WARPFIT_KERNEL int rows(int arm) const { return hasCovariate ? arms[arm].patients : 1; }
    [[nodiscard]] WARPFIT_KERNEL float patientsPerRow(int arm) const
    {
        return hasCovariate ? 1 : static_cast<float>(arms[arm].patients);
    }
};

template <class V>
WARPFIT_KERNEL V expit(V eta)
{
    return V(1.0F) / (V(1.0F) + exp(-clamp(eta, V(-30.0F), V(30.0F))));
}

/// The gradient and negative Hessian of a log density.
template <class V>
struct Curvature {
    Coefficients<V> gradient;
    SymmetricMatrix<V, 3> hessian;
};

/// Of the log likelihood. Each term of a sum is near zero on average, so that float lasts for a million patients.
template <class V>
WARPFIT_KERNEL Curvature<V> likelihoodCurvature(const BinaryData<V>& data, const Coefficients<V>& beta)
{
    Curvature<V> result{Coefficients<V>::filled(V(0.0F)), SymmetricMatrix<V, 3>::zero()};
    for (int index = 0; index < 2; ++index) {
        const BinaryArm<V>& arm = data.arms[index];
        const V contrast(data.contrast(index));
        const V base = fma(beta[Effect], contrast, beta[Intercept]);
        auto sums = SmallVector<V, 5>::filled(V(0.0F)); // p − y, (p − y)·x, w, w·x, w·x²
        for (int row = 0; row < data.rows(index); ++row) {
            const V x = arm.covariate[row];
            const V p = expit(fma(beta[Slope], x, base));
            const V weight = fma(-p, p, p);
            sums[0] += p - arm.meanOutcome;
            sums[1] += fma(p, x, -arm.meanProduct);
            sums[2] += weight;
            sums[3] = fma(weight, x, sums[3]);
            sums[4] = fma(weight * x, x, sums[4]);
        }
        const V residual = sums[0] * V(data.patientsPerRow(index));
        const V weight = sums[2] * V(data.patientsPerRow(index));
        result.gradient[Intercept] -= residual;
        result.gradient[Slope] -= sums[1];
        result.gradient[Effect] -= residual * contrast;
        result.hessian(Intercept, Intercept) += weight;
        result.hessian(Slope, Intercept) += sums[3];
        result.hessian(Slope, Slope) += sums[4];
        result.hessian(Effect, Intercept) += weight * contrast;
        result.hessian(Effect, Slope) += sums[3] * contrast;
        result.hessian(Effect, Effect) += weight * contrast * contrast;
    }
    return result;
}

/// The log likelihood at `to` less that at `from`, patient by patient: the totals themselves are too large to subtract.
template <class V>
WARPFIT_KERNEL V likelihoodRise(const BinaryData<V>& data, const Coefficients<V>& from, const Coefficients<V>& to)
{
    constexpr int rowsPerLog = 16;
    const V zero(0.0F);
    V rise = zero;
    for (int index = 0; index < 2; ++index) {
        const BinaryArm<V>& arm = data.arms[index];
        const V baseFrom = fma(from[Effect], V(data.contrast(index)), from[Intercept]);
        const V baseTo = fma(to[Effect], V(data.contrast(index)), to[Intercept]);
        const V gain = fma(arm.meanOutcome, baseTo - baseFrom, arm.meanProduct * (to[Slope] - from[Slope]));
        for (int first = 0; first < data.rows(index); first += rowsPerLog) {
            // ln(1 + e^η) = max(η, 0) + ln(1 + e^−|η|)
            V linear = zero;
            V productFrom(1.0F);
            V productTo(1.0F);
            for (int row = first; row < first + rowsPerLog && row < data.rows(index); ++row) {
                const V etaFrom = fma(from[Slope], arm.covariate[row], baseFrom);
                const V etaTo = fma(to[Slope], arm.covariate[row], baseTo);
                linear += gain + (max(etaFrom, zero) - max(etaTo, zero));
                productFrom = fma(productFrom, exp(-min(abs(etaFrom), V(30.0F))), productFrom);
                productTo = fma(productTo, exp(-min(abs(etaTo), V(30.0F))), productTo);
            }
            rise = fma(linear + log(productFrom / productTo), V(data.patientsPerRow(index)), rise);
        }
    }
    return rise;
}

/// A mode of the posterior, over all coefficients or with the effect held.
template <class V>
struct LogisticMode {
    Coefficients<V> beta;
    SymmetricMatrix<V, 3> hessian;
    V effectSlope;         ///< of the log posterior, where the effect is held
    V likelihoodPrecision; ///< of the effect, without its prior
    MaskOf<V> converged;

    /// Of the Hessian's block for the intercept and slope.
    [[nodiscard]] WARPFIT_KERNEL V nuisanceDeterminant() const
    {
        return hessian(Intercept, Intercept) * hessian(Slope, Slope) - square(hessian(Slope, Intercept));
    }
};

/// A trial's data with the priors, in the order of Coefficient.
template <class V>
struct LogisticModel {
    BinaryData<V> data;
    Prior priors[3];

    /// The rise of the log posterior, counting the priors of the first `count` coefficients.
    [[nodiscard]] WARPFIT_KERNEL V rise(const Coefficients<V>& from, const Coefficients<V>& to, int count) const
    {
        V sum = likelihoodRise(data, from, to);
        for (int i = 0; i < count; ++i) {
            const auto logPrior = [&](V value) {
                return logStudent((value - V(priors[i].location)) * V(1 / priors[i].scale), priors[i].degrees);
            };
            sum += logPrior(to[i]) - logPrior(from[i]);
        }
        return sum;
    }

    /// Newton's method from `beta`, for the lanes in `active`.
    [[nodiscard]] WARPFIT_KERNEL LogisticMode<V> mode(const Coefficients<V>& beta, bool holdEffect,
                                                      MaskOf<V> active) const
    {
        LogisticMode<V> mode{beta, SymmetricMatrix<V, 3>::zero(), V(0.0F), V(1.0F), active};
        for (int iteration = 0; iteration < 40 && any(active); ++iteration) {
            Curvature<V> at = likelihoodCurvature(data, mode.beta);
            SymmetricMatrix<V, 3> exact = at.hessian;
            const V effectCurvature = addPriors(at, exact, mode.beta);
            const V effectSlope = at.gradient[Effect];
            if (holdEffect) {
                at.gradient[Effect] = V(0.0F);
                at.hessian.isolate(Effect, everyLane<V>(true));
            }
            Coefficients<V> step = Cholesky<V, 3>(at.hessian).solve(at.gradient);
            const MaskOf<V> done = dot(step, at.gradient) < V(1e-5F);
            // Far from the mode the likelihood is nearly straight. A shrinking limit keeps steps from swinging for
            // ever.
            const V limit(iteration < 8 ? 2.0F : 16 / static_cast<float>(iteration));
            const V share = limit / max(max(max(abs(step[0]), abs(step[1])), abs(step[2])), limit);
            WARPFIT_UNROLL
            for (int i = 0; i < 3; ++i)
                mode.beta[i] = select(active, fma(share, step[i], mode.beta[i]), mode.beta[i]);
            mode.hessian.triangle = select(active, exact.triangle, mode.hessian.triangle);
            mode.effectSlope = select(
                active, effectSlope - exact(Effect, Intercept) * step[Intercept] - exact(Effect, Slope) * step[Slope],
                mode.effectSlope);
            mode.likelihoodPrecision =
                select(active, Cholesky<V, 3>(exact).pivot(Effect) - effectCurvature, mode.likelihoodPrecision);
            active = active && !done;
        }
        mode.converged = !active;
        return mode;
    }

private:
    /// Adds the priors to `at`, and to `exact`, which keeps the negative curvature of a t prior's tails where `at`,
    /// which steers Newton, leaves it out. Returns the effect prior's.
    WARPFIT_KERNEL V addPriors(Curvature<V>& at, SymmetricMatrix<V, 3>& exact, const Coefficients<V>& beta) const
    {
        V curvature(0.0F);
        WARPFIT_UNROLL
        for (int i = 0; i < 3; ++i) {
            const V offset = beta[i] - V(priors[i].location);
            const V precision = matchingPrecision(offset, V(priors[i].scale), priors[i].degrees);
            curvature = precision - square(precision * offset) * V(2 / (priors[i].degrees + 1));
            at.gradient[i] -= precision * offset;
            at.hessian(i, i) += max(curvature, V(0.1F) * precision);
            exact(i, i) += curvature;
        }
        return curvature;
    }
};

} // namespace warpfit::power

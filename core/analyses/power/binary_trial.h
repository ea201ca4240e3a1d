#pragma once

// A trial with a binary outcome: its patients, and its effect's posterior.

#include "core/analyses/power/logistic_model.h"
#include "core/math/random.h"

namespace warpfit::power {

/// Draws each patient. `scratch` has `design.scratchLength()` elements, and keeps the covariates.
template <class V>
WARPFIT_KERNEL BinaryData<V> simulatePatients(const TrialDesign& design, const RandomItems<V>& random,
                                              Strided<V> scratch)
{
    BinaryData<V> data{.hasCovariate = design.hasCovariate};
    V covariateSum(0.0F);
    scratch[0] = V(0.0F);
    for (int index = 0; index < 2; ++index) {
        const int patients = design.patients[index];
        const Strided<V> covariate = scratch.from(design.hasCovariate ? index * design.patients[0] : 0);
        const V base(design.intercept + static_cast<float>(index) * design.effect);
        const V baseRate = expit(base);
        V events(0.0F);
        V products(0.0F);
        for (int pair = 0; 2 * pair < patients; ++pair) {
            const RandomWords<V> bits = random.words(index, pair);
            const NormalPair<V> xs =
                design.hasCovariate ? normalPair<V>(bits.word[0], bits.word[1]) : NormalPair<V>{V(0.0F), V(0.0F)};
            for (int k = 0; k < 2 && 2 * pair + k < patients; ++k) {
                const V x = k == 0 ? xs.first : xs.second;
                const V rate = design.hasCovariate ? expit(fma(V(design.covariate), x, base)) : baseRate;
                const V y = select(uniform<V>(bits.word[2 + k]) <= rate, V(1.0F), V(0.0F));
                events += y;
                products = fma(y, x, products);
                covariateSum += x;
                covariate[design.hasCovariate ? 2 * pair + k : 0] = x;
            }
        }
        data.arms[index] = {patients, covariate, events / V(static_cast<float>(patients)),
                            products / V(static_cast<float>(patients))};
    }

    const V centre = covariateSum / V(static_cast<float>(design.total()));
    for (int row = 0; row < design.scratchLength(); ++row)
        scratch[row] -= centre;
    for (BinaryArm<V>& arm : data.arms)
        arm.meanProduct -= centre * arm.meanOutcome;
    return data;
}

/// The posterior of the log odds ratio.
template <class V>
class BinaryPosterior {
public:
    WARPFIT_KERNEL BinaryPosterior(const BinaryData<V>& data, const TrialDesign& design)
        : m_model{data, {design.interceptPrior, design.covariatePrior, design.effectPrior}},
          m_top(m_model.mode(start(), false, everyLane<V>(true))), m_factors(m_top.hessian), m_regular(isRegular())
    {
    }

    [[nodiscard]] WARPFIT_KERNEL Tails<V> tails(float margin) const
    {
        const V root = any(m_regular) ? modifiedRoot(margin) : V(0.0F);
        const MaskOf<V> settled = m_regular && isFinite(root);
        const Tails<V> quick = normalTails(-root);
        return all(settled) ? quick : select(settled, quick, integrated(margin, !settled));
    }

private:
    [[nodiscard]] WARPFIT_KERNEL Coefficients<V> start() const
    {
        const auto logOdds = [](const BinaryArm<V>& arm) {
            const V half(0.5F / static_cast<float>(arm.patients));
            return log((arm.meanOutcome + half) / (V(1.0F) - arm.meanOutcome + half));
        };
        const BinaryData<V>& data = m_model.data;
        const V control = logOdds(data.arms[0]);
        const V effect = logOdds(data.arms[1]) - control;
        const V slope(data.hasCovariate ? 0.0F : m_model.priors[Slope].location);
        return {{control - effect * V(data.contrast(0)), slope, effect}};
    }

    /// Whether the posterior is near enough to normal for r*: no cell is sparse, and no t prior is narrow.
    [[nodiscard]] WARPFIT_KERNEL MaskOf<V> isRegular() const
    {
        MaskOf<V> regular = m_top.converged && m_factors.isPositive();
        for (const BinaryArm<V>& arm : m_model.data.arms)
            regular = regular &&
                      min(arm.meanOutcome, V(1.0F) - arm.meanOutcome) * V(static_cast<float>(arm.patients)) > V(2.5F);
        const Prior& prior = m_model.priors[Effect];
        if (prior.isNormal())
            return regular;
        // The error follows the log prior's third derivative over one standard error. Measured against dense
        // integration, it stays under 0.003 while (ν + 1)·(se/(√ν·scale))³ < 1/8.
        const V width2 = max(m_top.likelihoodPrecision, V(0.0F)) * V(square(prior.scale) * prior.degrees);
        return regular && width2 * sqrt(width2) > V(8 * (prior.degrees + 1));
    }

    /// Barndorff-Nielsen's r* = r + ln(q/r)/r with the effect held at `margin` (DiCiccio and Martin 1991).
    [[nodiscard]] WARPFIT_KERNEL V rootAt(V margin, MaskOf<V> lanes) const
    {
        // Start from where the other coefficients would be if the posterior were normal.
        Coefficients<V> start =
            m_factors.solve({{V(0.0F), V(0.0F), m_factors.pivot(Effect) * (margin - m_top.beta[Effect])}});
        start = {{m_top.beta[Intercept] + start[Intercept], m_top.beta[Slope] + start[Slope], margin}};
        const LogisticMode<V> held = m_model.mode(start, true, lanes);
        const V size = sqrt(V(2.0F) * m_model.rise(held.beta, m_top.beta, 3));
        const V r = select(m_top.beta[Effect] > margin, size, -size);
        const V q = held.effectSlope *
                    sqrt(held.nuisanceDeterminant() / (m_top.nuisanceDeterminant() * m_factors.pivot(Effect)));
        return select(held.converged, r + log(q / r) / r, V(notANumber));
    }

    /// r* is 0/0 at the mode, so near it the value is interpolated. In large trials float needs a wider berth, and r*
    /// is straight enough to allow it.
    [[nodiscard]] WARPFIT_KERNEL V modifiedRoot(float margin) const
    {
        const float berth = clamp(0.01F * sqrt(static_cast<float>(m_model.data.total())), 0.25F, 1.0F);
        const V reach = V(berth) / sqrt(m_factors.pivot(Effect));
        const V lower = m_top.beta[Effect] - reach;
        const MaskOf<V> near = m_regular && abs(V(margin) - m_top.beta[Effect]) < reach;
        const V root = rootAt(select(near, lower, V(margin)), m_regular);
        if (!any(near))
            return root;
        const V upperRoot = rootAt(m_top.beta[Effect] + reach, near);
        return select(near, fma((V(margin) - lower) / (reach + reach), upperRoot - root, root), root);
    }

    /// Quadrature over the effect, with the other coefficients integrated out by Laplace's method at each node.
    [[nodiscard]] WARPFIT_KERNEL Tails<V> integrated(float margin, MaskOf<V> lanes) const
    {
        LogisticModel<V> vague = m_model; // under which the mode sketches the likelihood, even with an empty cell
        vague.priors[Effect] = {.scale = 4};
        const LogisticMode<V> peak = vague.mode(start(), false, lanes);
        const Estimate<V> sketch{peak.beta[Effect],
                                 V(1.0F) / sqrt(max(peak.likelihoodPrecision, V(0.0F)) + V(1.0F / 16)), infinity};

        const auto likelihood = [&vague, &peak, beta = peak.beta](V offset, MaskOf<V> active) mutable {
            // Keep the better-known arm where it was, since the other's likelihood may be flat.
            const V effect = peak.beta[Effect] + offset;
            const V lean = peak.hessian(Effect, Intercept) / peak.hessian(Intercept, Intercept);
            const LogisticMode<V> held =
                vague.mode({{beta[Intercept] - lean * (effect - beta[Effect]), beta[Slope], effect}}, true, active);
            beta = select(active, held.beta, beta);
            const V determinant = max(held.nuisanceDeterminant() / peak.nuisanceDeterminant(), V(1e-4F));
            return vague.rise(peak.beta, held.beta, 2) - V(0.5F) * log(determinant);
        };
        return integratePosterior(sketch, m_model.priors[Effect], margin, lanes, likelihood);
    }

    LogisticModel<V> m_model;
    LogisticMode<V> m_top;
    Cholesky<V, 3> m_factors;
    MaskOf<V> m_regular;
};

} // namespace warpfit::power

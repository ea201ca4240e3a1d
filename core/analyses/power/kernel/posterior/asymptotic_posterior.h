#pragma once

// An effect's posterior by Barndorff-Nielsen's r* (DiCiccio and Martin 1991), whose error falls as n^−3/2.
//
// Let ℓ be the log posterior, b its mode, and b_m its mode with the effect θ held at the margin m. Then
//   P(θ > m) ≈ Φ(r*),   r* = r + ln(q/r)/r,
//   r = sign(θ(b) − m)·√(2·(ℓ(b) − ℓ(b_m))),   q = ∂ℓ/∂θ(b_m)·√(|J_other(b_m)|/|J(b)|),
// where J is the negated Hessian, and J_other is J without the row and column of θ.
//
// For the summary, a cubic θ = c₀ + c₁z + c₂z² + c₃z³ in the normal score z = −r* is fitted through four points. With z
// standard normal, its mean is c₀ + c₂ and its variance is (c₁ + 3c₃)² + 2c₂² + 6c₃².
//
// The approximation is used only with at least 3 events (and, if binary, 3 non-events) in each arm, or 12·(arms + 1)
// patients if sigma is estimated, and only if the priors pass `priorsAreGentle`. These limits, the four points (±0.9
// and ±2.4 SDs) and the cap of 10 SDs on the margin's distance are tuning choices. docs/power_methods.md gives the
// accuracy that the tests require.

#include "core/analyses/power/kernel/posterior/mode.h"

namespace warpfit::power {

template <class V>
class AsymptoticPosterior {
public:
    /// `density` and `top` must outlive this object.
    WARPFIT_NOINLINE AsymptoticPosterior(const Density<V>& density, const Mode<V>& top)
        : m_density(density), m_top(top), m_factors(top.at.exact),
          m_regular(top.converged && m_factors.isPositive() && hasEnoughData() && priorsAreGentle())
    {
    }

    /// The lanes in which the posterior is near enough to normal for r*.
    [[nodiscard]] WARPFIT_HOST_DEVICE MaskOf<V> isRegular() const { return m_regular; }

    /// The z with P(θ > margin) = Φ(z); NaN where that cannot be found.
    [[nodiscard]] WARPFIT_NOINLINE V score(int effect, float margin, MaskOf<V> lanes) const
    {
        // r* is 0/0 at the mode, so near it the value is interpolated.
        const int i = FirstEffect + effect;
        const V sd = sqrt(m_factors.inverseDiagonal(i));
        const V offset = clamp(V(margin) - m_top.beta[i], V(-10.0F) * sd, V(10.0F) * sd);
        const V reach = berth() * sd;
        const MaskOf<V> near = lanes && abs(offset) < reach;
        const V root = rootAt(i, select(near, -reach, offset), lanes);
        if (!any(near))
            return root;
        return select(near, fma((offset + reach) / (reach + reach), rootAt(i, reach, near) - root, root), root);
    }

    /// The summary, from a cubic through four values of the effect as a function of its normal score. It is NaN where
    /// r* cannot be found.
    [[nodiscard]] WARPFIT_NOINLINE Summary<V> summary(int effect, MaskOf<V> lanes) const
    {
        const int i = FirstEffect + effect;
        const V sd = sqrt(m_factors.inverseDiagonal(i));
        const float distances[] = {-2.4F, -0.9F, 0.9F, 2.4F};
        V z[4];
        V terms[4];
        for (int k = 0; k < 4; ++k) {
            terms[k] = V(distances[k]) * sd;
            z[k] = -rootAt(i, terms[k], lanes);
        }
        for (int order = 1; order < 4; ++order) { // Newton's divided differences
            for (int k = 3; k >= order; --k)
                terms[k] = (terms[k] - terms[k - 1]) / (z[k] - z[k - order]);
        }
        for (int order = 2; order >= 0; --order) { // converts to the coefficients of powers of z
            for (int k = order; k < 3; ++k)
                terms[k] = fma(-z[order], terms[k + 1], terms[k]);
        }
        const auto valueAt = [&](float score) {
            return m_top.beta[i] + fma(fma(fma(terms[3], V(score), terms[2]), V(score), terms[1]), V(score), terms[0]);
        };
        const V variance =
            square(terms[1] + V(3.0F) * terms[3]) + V(2.0F) * square(terms[2]) + V(6.0F) * square(terms[3]);
        return {valueAt(0) + terms[2], sqrt(variance), {valueAt(-1.95996398F), valueAt(0), valueAt(1.95996398F)}};
    }

private:
    /// The half-width, in SDs, of the interval around the mode in which r* is interpolated. Rounding error calls for a
    /// wider interval in large trials, where r* is also nearly linear.
    [[nodiscard]] WARPFIT_HOST_DEVICE V berth() const
    {
        return clamp(V(0.01F) * sqrt(m_density.patients()), V(0.25F), V(1.0F));
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE MaskOf<V> hasEnoughData() const
    {
        const Model& model = m_density.model();
        if (model.family == Family::Linear)
            return m_density.patients() >= V(model.estimatesSigma() ? 12 * static_cast<float>(model.arms + 1) : 0);
        MaskOf<V> enough = everyLane<V>(true);
        for (int index = 0; index < model.arms; ++index) {
            const ArmData<V>& arm = m_density.data().arms[index];
            enough = enough && (model.family == Family::Logistic ? min(arm.events, arm.patients - arm.events)
                                                                 : arm.events) > V(2.5F);
        }
        return enough;
    }

    /// False where the priors may make the posterior far from normal. A narrow t prior can give a second mode, and so
    /// can a conflict between the data and any prior, if a larger sigma would explain it.
    [[nodiscard]] WARPFIT_HOST_DEVICE MaskOf<V> priorsAreGentle() const
    {
        const bool isLinear = m_density.model().family == Family::Linear;
        MaskOf<V> gentle = everyLane<V>(true);
        V conflict(0.0F);
        for (int i = 0; i < coefficientCount; ++i) {
            const Prior prior = m_density.prior(i);
            if (prior.isFlat())
                continue;
            const V scale = i == LogSigma ? m_density.sigmaUnit() * exp(m_top.beta[i]) : V(1.0F);
            const V offset = (i == LogSigma ? scale : m_top.beta[i]) - V(prior.location);
            conflict -= logPrior(prior, offset);
            if (prior.isNormal())
                continue;
            // The error follows the log prior's third derivative over one standard error: (ν + 1)·(se/(√ν·scale))³.
            const V precision =
                V(1.0F) / (m_factors.inverseDiagonal(i) * scale * scale) - priorCurvature(prior, offset);
            const V width2 = max(precision, V(0.0F)) * V(square(prior.scale) * prior.degrees);
            gentle = gentle && width2 * sqrt(width2) > V((isLinear ? 60.0F : 8.0F) * (prior.degrees + 1));
        }
        return m_density.model().estimatesSigma() ? gentle && conflict < V(0.125F) * m_density.patients() : gentle;
    }

    /// r* = r + ln(q/r)/r, with coefficient `i` held at `offset` from its mode.
    [[nodiscard]] WARPFIT_NOINLINE V rootAt(int i, V offset, MaskOf<V> lanes) const
    {
        // Start from where the other coefficients would be if the posterior were normal.
        auto start = Coefficients<V>::filled(V(0.0F));
        start[i] = V(1.0F);
        start = m_factors.solve(start);
        const V scale = offset / start[i];
        for (int k = 0; k < coefficientCount; ++k)
            start[k] = fma(scale, start[k], m_top.beta[k]);

        Mode<V> held = findMode(m_density, start, i, lanes);
        held.at.exact.isolate(i, everyLane<V>(true));
        const Factors<V> others(held.at.exact);
        V determinants(1.0F);
        for (int k = 0; k < coefficientCount; ++k)
            determinants *= others.pivot(k) / m_factors.pivot(k);
        const V size = sqrt(V(2.0F) * m_density.rise(held.beta, m_top.beta));
        const V r = select(offset < V(0.0F), size, -size);
        return select(held.converged && others.isPositive(), r + log(held.heldSlope * sqrt(determinants) / r) / r,
                      V(NAN));
    }

    const Density<V>& m_density;
    const Mode<V>& m_top;
    Factors<V> m_factors;
    MaskOf<V> m_regular;
};

} // namespace warpfit::power

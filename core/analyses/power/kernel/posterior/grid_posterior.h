#pragma once

// The effects' marginal posteriors, by the trapezoid rule over every coefficient on the grids of grid_plan.h.
//
// The sums are nested: ln σ outermost, then the slope, then the control's level c, then the effects. Given the first
// three the arms' likelihoods L_k are independent, so with prior π
//   p(θ_j) ∝ Σ weight · L_0(c) · L_j(c + θ_j)·π(θ_j) · Π_{k≠j} Σ_θ L_k(c + θ)·π(θ),
// where the weight holds the node spacings and the terms in σ and the slope alone. The cost of the likelihoods thus
// grows only linearly with the number of arms.
//
// The intercept's prior is the exception. In a linear model the intercept integrates out and only reweights σ. In the
// others its prior is evaluated directly for two arms, and by intercept_prior_convolution.h for more.
//
// The level's nodes are one conditional SD of the intercept apart (1.2 in a linear model; otherwise between 0.05/√n and
// 0.8), and stay evenly spaced for at least 40 steps and 8 SDs each way. These numbers are tuning choices.

#include "core/analyses/power/kernel/posterior/intercept_prior_convolution.h"

namespace warpfit::power {

template <class V>
class GridIntegration {
public:
    /// `odds` has room for the patients of all arms, if the model keeps covariates, and `spare` for an
    /// `InterceptPriorConvolution`.
    WARPFIT_HOST_DEVICE GridIntegration(const Density<V>& density, const GridPlan<V>& plan, Strided<V> odds,
                                        Strided<V> spare, Marginal<V>* tables)
        : m_density(density), m_model(density.model()), m_plan(plan), m_tables(tables), m_tie(density, plan, spare),
          m_pivot(pivot())
    {
        for (int arm = 0; arm < m_model.arms; ++arm) {
            m_odds[arm] = odds;
            odds = odds.from(density.data().arms[arm].rows);
        }
    }

    /// Fills the tables.
    WARPFIT_NOINLINE void run(MaskOf<V> lanes)
    {
        for (int effect = 0; effect < m_model.effects(); ++effect)
            m_plan.layOut(effect, lanes, m_tables[effect]);
        spend(m_model.effects(), 300e3F); // for laying out the tables and finishing them
        Walk<V> outermost;
        sumOver(LogSigma, outermost, lanes,
                [this](V logSigma, V logWeight, MaskOf<V> active) { return sumAtSigma(logSigma, logWeight, active); });
        for (int effect = 0; effect < m_model.effects(); ++effect)
            m_tables[effect].finish();
    }

private:
    template <class Visit>
    WARPFIT_HOST_DEVICE V sumOver(Coefficient i, Walk<V>& walk, MaskOf<V> lanes, const Visit& visit) const
    {
        if (!m_density.has(i))
            return visit(V(0.0F), V(0.0F), lanes);
        return walk(m_plan.grid(i, V(0.0F)), m_plan.main().beta[i], m_plan.lowest(i), m_plan.highest(i), lanes,
                    [&visit](V x, V weight, MaskOf<V> active) { return visit(x, log(weight), active); });
    }

    /// The intercept's prior ties the arms together, except in a linear model.
    [[nodiscard]] WARPFIT_HOST_DEVICE bool tiesArms() const { return m_model.family != Family::Linear; }

    /// The level that is summed over is the control's plus this fraction of the effect. It must stay nearly constant as
    /// the effect goes far into its tail, which the control's level does not if that arm has no events or no
    /// non-events.
    [[nodiscard]] WARPFIT_HOST_DEVICE V pivot() const
    {
        if (!tiesArms() || m_model.effects() > 1)
            return V(0.0F);
        const auto isPinned = [this](int index) {
            const ArmData<V>& arm = m_density.data().arms[index];
            return arm.events > V(0.0F) &&
                   (arm.events < arm.patients || everyLane<V>(m_model.family != Family::Logistic));
        };
        return select(isPinned(0), V(0.0F), select(isPinned(1), V(1.0F), m_density.share(1)));
    }

    WARPFIT_NOINLINE V sumAtSigma(V logSigma, V logWeight, MaskOf<V> lanes)
    {
        m_logSigma = logSigma;
        m_precision = m_density.precision(logSigma);
        // A linear model's intercept is independent of the rest, and its prior just reweights sigma.
        if (m_model.estimatesSigma() && !m_model.intercept.isFlat()) {
            const Estimate<V> mean{m_density.estimate()[Intercept], interceptStep(), V(asGoodAsNormal)};
            const V variance = square(mean.error) + V(square(m_model.intercept.scale));
            logWeight +=
                m_model.intercept.isNormal()
                    ? V(-0.5F) * (square(mean.value - V(m_model.intercept.location)) / variance + log(variance))
                    : integratePosterior(mean, m_model.intercept, 0, lanes).logMass - log(mean.error);
        }
        return sumOver(Slope, m_overSlope, lanes, [this, logWeight](V slope, V own, MaskOf<V> active) {
            return sumAtSlope(slope, logWeight + own, active);
        });
    }

    /// The intercept's conditional SD, which sets the spacing of the levels. A very narrow prior is widened to
    /// `minInterceptScale`, which changes the result negligibly.
    [[nodiscard]] WARPFIT_HOST_DEVICE V interceptStep() const
    {
        if (m_model.family == Family::Linear)
            return V(1.0F) / sqrt(m_precision * m_density.patients());
        return min(max(m_plan.narrowest(Intercept), minInterceptScale()), V(0.8F));
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE V minInterceptScale() const { return V(0.05F) / sqrt(m_density.patients()); }

    WARPFIT_NOINLINE V sumAtSlope(V slope, V logWeight, MaskOf<V> lanes)
    {
        m_slope = slope;
        for (int arm = 0; m_model.keepsCovariates() && arm < m_model.arms; ++arm)
            m_isSteep[arm] = m_density.logisticArm(arm).tabulateOdds(slope, m_odds[arm]) && lanes;
        logWeight += m_density.sharedLog(slope, m_logSigma);

        const V start = fma(m_pivot, m_plan.main().beta[FirstEffect], m_density.level(m_plan.main().beta, 0));
        const V step = interceptStep() * V(m_model.family == Family::Linear ? 1.2F : 1.0F);
        const V reach = max(V(40.0F) * step, V(8.0F) * m_plan.widest(Intercept));
        return m_overLevel(QuadratureGrid<V, 1>{{{start - reach, start + reach, step}}}, start, start, start, lanes,
                           [this, logWeight](V level, V weight, MaskOf<V> active) {
                               const V sum = logWeight + log(weight);
                               return m_model.effects() == 1 ? addTwoArms(level, sum, active)
                                                             : addSeveralArms(level, sum, active);
                           });
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE V armLog(int arm, V level) const
    {
        return m_model.keepsCovariates()
                   ? m_density.logisticArm(arm).logLikelihood({level, m_slope}, m_odds[arm], m_isSteep[arm])
                   : m_density.armLog(arm, {level, m_slope}, m_precision);
    }

    /// The log mass that all others are relative to. It is the first value passed in, which is at the main peak.
    WARPFIT_HOST_DEVICE V reference(V logMass)
    {
        m_reference = m_hasReference ? m_reference : logMass;
        m_hasReference = true;
        return m_reference;
    }

    /// This and `addSeveralArms` add one level's masses to the tables, and return their total.
    WARPFIT_NOINLINE V addTwoArms(V level, V logWeight, MaskOf<V> lanes)
    {
        const Marginal<V>& table = m_tables[0];
        const auto levelAt = [&](V share, int node) {
            return fma(share - m_pivot, table.nodes[node], fma(share - m_pivot, table.origin, level));
        };
        const bool moves[] = {any(lanes && m_pivot != V(0.0F)), any(lanes && m_pivot != V(1.0F))};
        const V inverseScale = V(1.0F) / max(V(m_model.intercept.scale), minInterceptScale());
        spend(table.rows, 300);
        V arms[2];
        V highest(-infinity);
        for (int i = 0; i < table.rows; ++i) {
            for (int arm = 0; arm < 2; ++arm) {
                if (i == 0 || moves[arm])
                    arms[arm] = armLog(arm, levelAt(V(static_cast<float>(arm)), i));
            }
            const V offset = levelAt(m_density.share(1), i) - V(m_model.intercept.location);
            table.spare[i] = arms[0] + arms[1] + table.logPriors[i] +
                             (tiesArms() ? logStudent(offset * inverseScale, m_model.intercept.degrees) : V(0.0F));
            highest = max(highest, table.spare[i]);
        }
        const V base = logWeight - reference(logWeight + highest);
        V total(0.0F);
        for (int i = 0; i < table.rows; ++i) {
            const V mass = select(lanes, massOf(base + table.spare[i]), V(0.0F));
            table.masses[i] += mass;
            total += mass;
        }
        return total;
    }

    WARPFIT_NOINLINE V addSeveralArms(V level, V logWeight, MaskOf<V> lanes)
    {
        const int effects = m_model.effects();
        logWeight += armLog(0, level);
        for (int effect = 0; effect < effects; ++effect)
            logWeight += tabulateArm(effect, level, lanes);
        if (tiesArms())
            m_tie.spread(level, m_tables);
        const V scale = massOf(logWeight - reference(logWeight));
        V total(0.0F);
        for (int effect = 0; effect < effects; ++effect) {
            const Marginal<V>& table = m_tables[effect];
            if (tiesArms())
                m_tie.weigh(effect, table);
            for (int i = 0; i < table.rows; ++i) {
                const V mass = select(lanes, scale * table.spare[i], V(0.0F));
                table.masses[i] += mass;
                total += mass;
            }
        }
        return total;
    }

    /// Leaves each node's share of an arm's mass in the table's spare column, and returns the mass's logarithm.
    WARPFIT_NOINLINE V tabulateArm(int effect, V controlLevel, MaskOf<V> lanes)
    {
        const Marginal<V>& table = m_tables[effect];
        const V level = controlLevel + table.origin;
        spend(table.rows, 250);
        V highest(-infinity);
        for (int i = 0; i < table.rows; ++i) {
            table.spare[i] = armLog(effect + 1, level + table.nodes[i]) + table.logPriors[i];
            highest = max(highest, table.spare[i]);
        }
        V sum(0.0F);
        for (int i = 0; i < table.rows; ++i)
            sum += table.spare[i] = massOf(table.spare[i] - highest);
        const V inverse = select(lanes && sum > V(0.0F), V(1.0F) / sum, V(0.0F));
        for (int i = 0; i < table.rows; ++i)
            table.spare[i] *= inverse;
        return highest + log(sum);
    }

    const Density<V>& m_density;
    const Model& m_model;
    const GridPlan<V>& m_plan;
    Marginal<V>* m_tables;
    InterceptPriorConvolution<V> m_tie;
    V m_pivot;
    Strided<V> m_odds[maxArms];
    MaskOf<V> m_isSteep[maxArms];
    Walk<V> m_overSlope;
    Walk<V> m_overLevel;
    V m_logSigma;
    V m_precision;
    V m_slope;
    V m_reference = V(0.0F);
    bool m_hasReference = false;
};

} // namespace warpfit::power

#pragma once

// The effects' posteriors by quadrature over every coefficient. Given sigma, the slope and the control's level, the
// arms are independent, so each is summed on its own and the cost grows only in step with their number.

#include "core/analyses/power/kernel/grid_plan.h"

namespace warpfit::power {

template <class V>
class GridIntegration {
public:
    /// `odds` has room for the patients of all arms, if the model keeps covariates.
    WARPFIT_KERNEL GridIntegration(const Density<V>& density, const GridPlan<V>& plan, Strided<V> odds,
                                   Marginal<V>* tables)
        : m_density(density), m_model(density.model()), m_plan(plan), m_tables(tables)
    {
        for (int arm = 0; arm < m_model.arms; ++arm) {
            m_odds[arm] = odds;
            odds = odds.from(density.data().arms[arm].rows);
        }
    }

    /// Fills the tables.
    WARPFIT_APART void run(MaskOf<V> lanes)
    {
        for (int effect = 0; effect < m_model.effects(); ++effect)
            m_plan.layOut(effect, lanes, m_tables[effect]);
        m_interceptScale = max(V(m_model.intercept.scale), leastInterceptScale());
        Walk<V> outermost;
        if (mixesIntercept())
            sumOverInterceptScales(outermost, lanes);
        else
            sumOver(LogSigma, outermost, lanes, [this](V logSigma, V logWeight, MaskOf<V> active) {
                return sumAtSigma(logSigma, logWeight, active);
            });
        for (int effect = 0; effect < m_model.effects(); ++effect)
            m_tables[effect].finish();
    }

private:
    /// An arm's likelihood times its effect's prior, summed over the effect, as if it were normal.
    struct ArmSum {
        V logMass;
        V mean; ///< of what the effect adds to the intercept
        V variance;
    };

    template <class Visit>
    WARPFIT_KERNEL V sumOver(Coefficient i, Walk<V>& walk, MaskOf<V> lanes, const Visit& visit) const
    {
        if (!m_density.has(i))
            return visit(V(0.0F), V(0.0F), lanes);
        return walk(m_plan.lattice(i, V(0.0F)), m_plan.main().beta[i], m_plan.lowest(i), m_plan.highest(i), lanes,
                    [&visit](V x, V weight, MaskOf<V> active) { return visit(x, log(weight), active); });
    }

    /// The intercept's prior ties the arms together, except in a linear model.
    [[nodiscard]] WARPFIT_KERNEL bool tiesArms() const { return m_model.family != Family::Linear; }

    /// Several arms can only be matched under a normal prior, and a t is a mixture of those.
    [[nodiscard]] WARPFIT_KERNEL bool mixesIntercept() const
    {
        return tiesArms() && m_model.effects() > 1 && !m_model.intercept.isNormal();
    }

    WARPFIT_KERNEL void sumOverInterceptScales(Walk<V>& walk, MaskOf<V> lanes)
    {
        const float degrees = m_model.intercept.degrees;
        const V scale = m_interceptScale;
        const V start =
            log(V(degrees + 1) /
                (V(degrees) + square((m_plan.main().beta[Intercept] - V(m_model.intercept.location)) / scale)));
        const Lattice<V, 1> logPrecisions{{{start - V(6.0F), start + V(6.0F), V(min(1.6F / sqrt(degrees + 1), 0.9F))}}};
        walk(logPrecisions, start, start, start, lanes, [&](V logPrecision, V weight, MaskOf<V> active) {
            m_interceptScale = scale * exp(V(-0.5F) * logPrecision);
            return sumAtSigma(V(0.0F), fma(V(0.5F * degrees), logPrecision - expm1(logPrecision), log(weight)), active);
        });
    }

    WARPFIT_APART V sumAtSigma(V logSigma, V logWeight, MaskOf<V> lanes)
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

    /// The SD of the intercept with all else held. A very narrow prior is widened, to no visible effect.
    [[nodiscard]] WARPFIT_KERNEL V interceptStep() const
    {
        if (m_model.family == Family::Linear)
            return V(1.0F) / sqrt(m_precision * m_density.patients());
        return min(max(m_plan.narrowest(Intercept), leastInterceptScale()), V(0.8F));
    }

    [[nodiscard]] WARPFIT_KERNEL V leastInterceptScale() const { return V(0.05F) / sqrt(m_density.patients()); }

    WARPFIT_APART V sumAtSlope(V slope, V logWeight, MaskOf<V> lanes)
    {
        m_slope = slope;
        for (int arm = 0; m_model.keepsCovariates() && arm < m_model.arms; ++arm)
            m_isSteep[arm] = m_density.logisticArm(arm).tabulateOdds(slope, m_odds[arm]) && lanes;
        logWeight += m_density.sharedLog(slope, m_logSigma);

        const V start = m_density.level(m_plan.main().beta, 0);
        const V step = interceptStep() * V(m_model.family == Family::Linear ? 1.2F : 1.0F);
        const V reach = max(V(40.0F) * step, V(8.0F) * m_plan.widest(Intercept));
        return m_overLevel(Lattice<V, 1>{{{start - reach, start + reach, step}}}, start, start, start, lanes,
                           [this, logWeight](V level, V weight, MaskOf<V> active) {
                               return addAtLevel(level, logWeight + log(weight), active);
                           });
    }

    [[nodiscard]] WARPFIT_KERNEL V armLog(int arm, V level) const
    {
        return m_model.keepsCovariates()
                   ? m_density.logisticArm(arm).logLikelihood({level, m_slope}, m_odds[arm], m_isSteep[arm])
                   : m_density.armLog(arm, {level, m_slope}, m_precision);
    }

    /// Leaves the logarithm of each node's term in the table's spare column, and returns the highest.
    WARPFIT_APART V tabulateArm(int effect, V controlLevel)
    {
        const Marginal<V>& table = m_tables[effect];
        const V level = controlLevel + table.origin;
        V highest(-infinity);
        for (int i = 0; i < table.rows; ++i) {
            table.spare[i] = armLog(effect + 1, level + table.nodes[i]) + table.logPriors[i];
            highest = max(highest, table.spare[i]);
        }
        return highest;
    }

    /// The sum of all arms but one, added to `sum`.
    [[nodiscard]] WARPFIT_KERNEL ArmSum withOthers(ArmSum sum, const ArmSum* arms, int effect) const
    {
        for (int other = 0; other < m_model.effects(); ++other) {
            if (other != effect)
                sum = {sum.logMass + arms[other].logMass, sum.mean + arms[other].mean,
                       sum.variance + arms[other].variance};
        }
        return sum;
    }

    /// The normal stand-in for an arm that gives the same mass, mean and variance as its terms do, once `rest` has
    /// been added to it and the intercept's prior applied: a step of expectation propagation (Minka 2001).
    [[nodiscard]] WARPFIT_APART ArmSum matchArm(int effect, V highest, const ArmSum& rest) const
    {
        const Marginal<V>& table = m_tables[effect];
        const V share = m_density.share(effect + 1);
        const V centre = m_plan.main().beta[FirstEffect + effect];
        const V precision = tiesArms() ? V(1.0F) / rest.variance : V(0.0F);
        const V miss = fma(share, centre, rest.mean);
        V sums[3] = {V(0.0F), V(0.0F), V(0.0F)};
        for (int i = 0; i < table.rows; ++i) {
            const V x = share * (table.origin - centre + table.nodes[i]);
            const V term = massOf(table.spare[i] - highest - precision * x * fma(V(0.5F), x, miss));
            sums[0] += term;
            sums[1] = fma(term, x, sums[1]);
            sums[2] = fma(term * x, x, sums[2]);
        }
        sums[0] = max(sums[0], V(1e-30F));
        const V mean = sums[1] / sums[0];
        const V tilted = max(sums[2] / sums[0] - mean * mean, V(0.0F));
        const V variance = tilted / max(V(1.0F) - tilted * precision, V(0.1F));
        const V widening = fma(variance, precision, V(1.0F));
        const V shift = fma(variance * precision, mean + miss, mean);
        return {highest + log(sums[0]) +
                    V(0.5F) * (log(widening) + precision * (square(miss + shift) / widening - miss * miss)),
                fma(share, centre, shift), variance};
    }

    [[nodiscard]] WARPFIT_KERNEL static V massOf(V logMass)
    {
        return select(logMass > V(-70.0F), exp(clamp(logMass, V(-70.0F), V(60.0F))), V(0.0F));
    }

    /// Adds to every table, and returns the mass at this level of the control.
    WARPFIT_APART V addAtLevel(V level, V logWeight, MaskOf<V> lanes)
    {
        const int effects = m_model.effects();
        const ArmSum control{logWeight + armLog(0, level), level - V(m_model.intercept.location),
                             square(m_interceptScale)};
        ArmSum arms[mostEffects];
        V highest[mostEffects];
        for (int effect = 0; effect < effects; ++effect) {
            const V share = m_density.share(effect + 1);
            highest[effect] = tabulateArm(effect, level);
            arms[effect] = {highest[effect], share * m_plan.main().beta[FirstEffect + effect],
                            square(share * m_plan.main().sd[FirstEffect + effect])};
        }
        for (int turn = 0; effects > 1 && turn < (tiesArms() ? 2 : 1) * effects; ++turn)
            arms[turn % effects] =
                matchArm(turn % effects, highest[turn % effects], withOthers(control, arms, turn % effects));

        const float degrees = mixesIntercept() ? infinity : m_model.intercept.degrees;
        if (!m_hasReference) { // the first node is the main peak
            const V offset = m_plan.main().beta[Intercept] - V(m_model.intercept.location);
            m_reference =
                withOthers(control, arms, -1).logMass +
                (tiesArms() ? logStudent(offset / m_interceptScale, degrees) - log(m_interceptScale) : V(0.0F));
            m_hasReference = true;
        }

        V total(0.0F);
        for (int effect = 0; effect < effects; ++effect) {
            const ArmSum others = withOthers(control, arms, effect);
            const Marginal<V>& table = m_tables[effect];
            const V inverseScale = V(1.0F) / sqrt(others.variance);
            const V slope = m_density.share(effect + 1) * inverseScale;
            const V centre = fma(slope, table.origin, others.mean * inverseScale);
            const V base =
                select(lanes, others.logMass - m_reference + (tiesArms() ? log(inverseScale) : V(0.0F)), V(-infinity));
            for (int i = 0; i < table.rows; ++i) {
                const V tie = tiesArms() ? logStudent(fma(slope, table.nodes[i], centre), degrees) : V(0.0F);
                const V mass = massOf(base + table.spare[i] + tie);
                table.masses[i] += mass;
                total += mass;
            }
        }
        return total;
    }

    const Density<V>& m_density;
    const Model& m_model;
    const GridPlan<V>& m_plan;
    Marginal<V>* m_tables;
    Strided<V> m_odds[mostArms];
    MaskOf<V> m_isSteep[mostArms];
    Walk<V> m_overSlope;
    Walk<V> m_overLevel;
    V m_logSigma;
    V m_precision;
    V m_interceptScale;
    V m_slope;
    V m_reference; ///< that all masses are relative to
    bool m_hasReference = false;
};

} // namespace warpfit::power

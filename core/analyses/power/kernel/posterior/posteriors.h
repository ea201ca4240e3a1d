#pragma once

// The `auto` engine, which chooses a deterministic method for each trial's posterior:
//   1. If the effect's likelihood is a Student t, tail probabilities come from student_posterior.h.
//   2. Otherwise, if the posterior is near normal, they come from the r* approximation of asymptotic_posterior.h.
//   3. If it is not, or r* fails, they come from the quadrature of grid_posterior.h, which is far slower.
// The choice between 2 and 3 is made lane by lane, and the quadrature's tables are reused for further margins and
// summaries. docs/power_methods.md gives the accuracy that the tests require.

#include "core/analyses/power/kernel/posterior/arm_mixture.h"
#include "core/analyses/power/kernel/posterior/asymptotic_posterior.h"
#include "core/analyses/power/kernel/posterior/grid_posterior.h"
#include "core/analyses/power/kernel/task.h"

namespace warpfit::power {

/// Where a GPU thread keeps a trial's sampler from one launch to the next.
struct PausedChain {
    int chain;
    int divergences;
    alignas(double) std::byte sampler[sizeof(Nuts<coefficientCount>)];
};

/// What a posterior is made from.
template <class V>
struct PosteriorInput {
    const TrialTask& task;
    const TrialArrays& arrays;
    const SufficientStatistics<V>& statistics;
    Strided<V> scratch;
    MaskOf<V> lanes;
    std::uint64_t firstTrial;
    int look;
    PausedChain* paused;
    bool resumes; ///< whether to continue the chain in `paused`
};

template <class V>
class StudentPosterior {
public:
    WARPFIT_HOST_DEVICE explicit StudentPosterior(const PosteriorInput<V>& posteriorInput)
        : m_posteriorInput(posteriorInput), m_model(posteriorInput.task.design.model)
    {
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE Tails<V> tails(int effect, Margin margin) const
    {
        return studentPosteriorTails(leastSquaresEffect(m_model, m_posteriorInput.statistics, effect), m_model.effect,
                                     margin.value, m_posteriorInput.lanes);
    }

    /// This is valid only under a flat prior on the effect.
    [[nodiscard]] WARPFIT_HOST_DEVICE Summary<V> summary(int effect, MaskOf<V> /*lanes*/) const
    {
        return studentSummary(leastSquaresEffect(m_model, m_posteriorInput.statistics, effect));
    }

private:
    const PosteriorInput<V>& m_posteriorInput;
    const Model& m_model;
};

template <class V>
class GeneralPosterior {
public:
    WARPFIT_HOST_DEVICE explicit GeneralPosterior(const PosteriorInput<V>& posteriorInput)
        : m_posteriorInput(posteriorInput), m_density(posteriorInput.task.design.model, posteriorInput.statistics),
          m_top(findMode(m_density, m_density.estimate(), nothingHeld, posteriorInput.lanes)), m_quick(m_density, m_top)
    {
    }

    [[nodiscard]] WARPFIT_NOINLINE Tails<V> tails(int effect, Margin margin)
    {
        if (m_density.model().isStudent())
            return StudentPosterior<V>(m_posteriorInput).tails(effect, margin);
        const MaskOf<V> regular = m_posteriorInput.lanes && m_quick.isRegular();
        const V score = any(regular) ? m_quick.score(effect, margin.value, regular) : V(0.0F);
        const MaskOf<V> hard = m_posteriorInput.lanes && !(regular && isFinite(score));
        return any(hard) ? select(hard, table(effect, hard).tails(margin.value), normalTails(-score))
                         : normalTails(-score);
    }

    [[nodiscard]] WARPFIT_NOINLINE Summary<V> summary(int effect, MaskOf<V> lanes)
    {
        if (m_density.model().isStudent() && m_density.model().effect.isFlat())
            return StudentPosterior<V>(m_posteriorInput).summary(effect, lanes);
        const MaskOf<V> regular = lanes && m_quick.isRegular();
        Summary<V> summary = m_quick.summary(effect, regular);
        if (const MaskOf<V> hard = lanes && !(regular && isFinite(summary.sd)); any(hard)) {
            const Marginal<V>& marginal = table(effect, hard);
            summary.mean = select(hard, marginal.mean, summary.mean);
            summary.sd = select(hard, marginal.sd, summary.sd);
            for (int i = 0; i < 3; ++i)
                summary.quantiles[i] = select(hard, marginal.quantile(summaryLevel(i)), summary.quantiles[i]);
        }
        return summary;
    }

    /// Writes each treated arm's chance of having the highest effect, or the lowest. The effects are taken as normal,
    /// with the covariance at the mode, which is widened to that of a t where sigma is estimated.
    WARPFIT_NOINLINE void findChancesOfBest(bool isHigherBetter, V* chances) const
    {
        const Model& model = m_density.model();
        const Factors<V> factors(m_top.at.steering);
        auto unit = Coefficients<V>::filled(V(0.0F));
        unit[FirstEffect] = V(1.0F);
        const V shared = factors.solve(unit)[FirstEffect + 1]; // the control's variance, which cancels
        const V widening = model.estimatesSigma()
                               ? m_density.patients() / max(residualDegrees(model, m_density.data()) - V(1.0F), V(1.0F))
                               : V(1.0F);
        ArmMixture<V, NormalLevel<V>> arms[maxEffects];
        for (int effect = 0; effect < model.effects(); ++effect) {
            const V variance = factors.inverseDiagonal(FirstEffect + effect);
            arms[effect] = {
                1,
                {V(1.0F)},
                {{m_top.beta[FirstEffect + effect], widening * max(variance - shared, V(0.01F) * variance)}}};
        }
        chancesOfBest(arms, model.effects(), isHigherBetter, chances);
    }

private:
    /// Cox's partial likelihood does not separate by arm. At each node of an effect, any others are integrated out by
    /// Laplace's approximation.
    WARPFIT_NOINLINE void tabulateAlone(const GridPlan<V>& plan, int effect)
    {
        Marginal<V>& marginal = m_tables[effect];
        const int held = FirstEffect + effect;
        plan.layOut(effect, m_tabulated, marginal);
        for (int node = 0; node < marginal.rows; ++node) {
            Coefficients<V> beta = m_top.beta;
            beta[held] = marginal.origin + marginal.nodes[node];
            V volume = marginal.weights[node];
            if (m_density.model().effects() > 1) {
                Mode<V> others = findMode(m_density, beta, held, m_tabulated);
                others.at.steering.isolate(held, everyLane<V>(true));
                const Factors<V> factors(others.at.steering);
                for (int k = FirstEffect; k < coefficientCount; ++k)
                    volume *= sqrt((k == held ? V(1.0F) : m_top.at.steering(k, k)) / factors.pivot(k));
                beta = others.beta;
            }
            marginal.masses[node] = select(V(static_cast<float>(node)) < marginal.count,
                                           volume * massOf(m_density.rise(m_top.beta, beta)), V(0.0F));
        }
        marginal.finish();
    }

    WARPFIT_NOINLINE const Marginal<V>& table(int effect, MaskOf<V> lanes)
    {
        if (any(lanes && !m_tabulated)) {
            m_tabulated = m_tabulated || lanes;
            const ScratchLayout& layout = m_posteriorInput.task.scratch;
            for (int i = 0; i < m_density.model().effects(); ++i)
                m_tables[i].placeIn(m_posteriorInput.scratch.from(layout.posterior + i * Marginal<V>::scratchLength));
            const GridPlan<V> plan(m_density, m_top, m_tabulated);
            const bool isCox = m_density.model().family == Family::Cox;
            for (int i = 0; isCox && i < m_density.model().effects(); ++i)
                tabulateAlone(plan, i);
            if (isCox)
                return m_tables[effect];
            GridIntegration<V>(m_density, plan, m_posteriorInput.scratch.from(layout.odds),
                               m_posteriorInput.scratch.from(layout.posterior +
                                                             m_density.model().effects() * Marginal<V>::scratchLength),
                               m_tables)
                .run(m_tabulated);
        }
        return m_tables[effect];
    }

    const PosteriorInput<V>& m_posteriorInput;
    Density<V> m_density;
    Mode<V> m_top;
    AsymptoticPosterior<V> m_quick;
    MaskOf<V> m_tabulated = everyLane<V>(false);
    Marginal<V> m_tables[maxEffects];
};

} // namespace warpfit::power

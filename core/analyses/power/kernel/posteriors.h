#pragma once

// The `auto` engine, which chooses a deterministic method for each trial's posterior:
//   1. If the effect's likelihood is a Student t, tail probabilities come from student_posterior.h.
//   2. Otherwise, if the posterior is near normal, they come from the r* approximation of asymptotic_posterior.h.
//   3. If it is not, or r* fails, they come from the quadrature of grid_posterior.h, which is far slower.
// The choice between 2 and 3 is made lane by lane, and the quadrature's tables are reused for further margins and
// summaries. docs/power_methods.md gives the accuracy that the tests require.

#include "core/analyses/power/kernel/asymptotic_posterior.h"
#include "core/analyses/power/kernel/grid_posterior.h"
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

    [[nodiscard]] WARPFIT_HOST_DEVICE Tails<V> tails(int effect, float margin) const
    {
        return studentPosteriorTails(leastSquaresEffect(m_model, m_posteriorInput.statistics, effect), m_model.effect,
                                     margin, m_posteriorInput.lanes);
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

    [[nodiscard]] WARPFIT_NOINLINE Tails<V> tails(int effect, float margin)
    {
        if (m_density.model().isStudent())
            return StudentPosterior<V>(m_posteriorInput).tails(effect, margin);
        const MaskOf<V> regular = m_posteriorInput.lanes && m_quick.isRegular();
        const V score = any(regular) ? m_quick.score(effect, margin, regular) : V(0.0F);
        const MaskOf<V> hard = m_posteriorInput.lanes && !(regular && isFinite(score));
        return any(hard) ? select(hard, table(effect, hard).tails(margin), normalTails(-score)) : normalTails(-score);
    }

    [[nodiscard]] WARPFIT_NOINLINE Summary<V> summary(int effect, MaskOf<V> lanes)
    {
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

private:
    WARPFIT_NOINLINE const Marginal<V>& table(int effect, MaskOf<V> lanes)
    {
        if (any(lanes && !m_tabulated)) {
            m_tabulated = m_tabulated || lanes;
            const ScratchLayout& layout = m_posteriorInput.task.scratch;
            for (int i = 0; i < m_density.model().effects(); ++i)
                m_tables[i].placeIn(m_posteriorInput.scratch.from(layout.posterior + i * Marginal<V>::scratchLength));
            const GridPlan<V> plan(m_density, m_top, m_tabulated);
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

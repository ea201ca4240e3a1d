#pragma once

// The `auto` engine: closed forms where they exist, r* where it is accurate, and quadrature elsewhere.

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
struct Inquiry {
    const TrialTask& task;
    const TrialArrays& arrays;
    const Evidence<V>& evidence;
    Strided<V> scratch;
    MaskOf<V> lanes;
    std::uint64_t firstTrial;
    int look;
    PausedChain* paused;
    bool resumes; ///< from `paused`
};

template <class V>
class StudentPosterior {
public:
    WARPFIT_KERNEL explicit StudentPosterior(const Inquiry<V>& inquiry)
        : m_inquiry(inquiry), m_model(inquiry.task.design.model)
    {
    }

    [[nodiscard]] WARPFIT_KERNEL Tails<V> tails(int effect, float margin) const
    {
        return studentPosteriorTails(leastSquaresEffect(m_model, m_inquiry.evidence, effect), m_model.effect, margin,
                                     m_inquiry.lanes);
    }

    /// Only under a flat prior.
    [[nodiscard]] WARPFIT_KERNEL Summary<V> summary(int effect, MaskOf<V> /*lanes*/) const
    {
        return studentSummary(leastSquaresEffect(m_model, m_inquiry.evidence, effect));
    }

private:
    const Inquiry<V>& m_inquiry;
    const Model& m_model;
};

template <class V>
class GeneralPosterior {
public:
    WARPFIT_KERNEL explicit GeneralPosterior(const Inquiry<V>& inquiry)
        : m_inquiry(inquiry), m_density(inquiry.task.design.model, inquiry.evidence),
          m_top(findMode(m_density, m_density.estimate(), nothingHeld, inquiry.lanes)), m_quick(m_density, m_top)
    {
    }

    [[nodiscard]] WARPFIT_APART Tails<V> tails(int effect, float margin)
    {
        if (m_density.model().isStudent())
            return StudentPosterior<V>(m_inquiry).tails(effect, margin);
        const MaskOf<V> regular = m_inquiry.lanes && m_quick.isRegular();
        const V score = any(regular) ? m_quick.score(effect, margin, regular) : V(0.0F);
        const MaskOf<V> hard = m_inquiry.lanes && !(regular && isFinite(score));
        return any(hard) ? select(hard, table(effect, hard).tails(margin), normalTails(-score)) : normalTails(-score);
    }

    [[nodiscard]] WARPFIT_APART Summary<V> summary(int effect, MaskOf<V> lanes)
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
    WARPFIT_APART const Marginal<V>& table(int effect, MaskOf<V> lanes)
    {
        if (any(lanes && !m_tabulated)) {
            m_tabulated = m_tabulated || lanes;
            const ScratchLayout& layout = m_inquiry.task.scratch;
            for (int i = 0; i < m_density.model().effects(); ++i)
                m_tables[i].placeIn(m_inquiry.scratch.from(layout.posterior + i * Marginal<V>::scratchLength));
            const GridPlan<V> plan(m_density, m_top, m_tabulated);
            GridIntegration<V>(
                m_density, plan, m_inquiry.scratch.from(layout.odds),
                m_inquiry.scratch.from(layout.posterior + m_density.model().effects() * Marginal<V>::scratchLength),
                m_tables)
                .run(m_tabulated);
        }
        return m_tables[effect];
    }

    const Inquiry<V>& m_inquiry;
    Density<V> m_density;
    Mode<V> m_top;
    AsymptoticPosterior<V> m_quick;
    MaskOf<V> m_tabulated = everyLane<V>(false);
    Marginal<V> m_tables[mostEffects];
};

} // namespace warpfit::power

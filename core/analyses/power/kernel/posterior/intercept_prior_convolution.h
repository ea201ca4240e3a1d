#pragma once

// Applies the intercept's prior in the quadrature of a logistic or exponential model with several treated arms.
//
// That prior, π, is on the mean of η over all patients, c + Σ s_k·θ_k, where c is the control's level, s_k is arm k's
// share of the patients and θ_k is its effect. It therefore couples arms that would be independent given c. Integrating
// out the other effects gives θ_j the weight
//   w(θ_j) = E[π(c + s_j·θ_j + Σ_{k≠j} s_k·θ_k)],
// which is π convolved with the distribution of each other arm's s_k·θ_k.
//
// The convolution is done on 97 equal cells. A cubic B-spline spreads each node's mass over the cells, and reads the
// weights back. The cell width is a quarter of a normal prior's scale, or at most 0.17 of a t prior's, and is increased
// if the cells would not cover 8 SDs of every effect. These numbers are tuning choices.

#include "core/analyses/power/kernel/posterior/grid_plan.h"

namespace warpfit::power {

template <class V>
class InterceptPriorConvolution {
public:
    static constexpr int reach = 48; ///< in cells, each way from the main peak
    static constexpr int cells = 2 * reach + 1;
    static constexpr int scratchLength = (maxEffects + 3) * cells;

    WARPFIT_HOST_DEVICE InterceptPriorConvolution(const Density<V>& density, const GridPlan<V>& plan,
                                                  Strided<V> scratch)
        : m_density(density), m_peak(plan.main().beta), m_prior(density.model().intercept), m_scratch(scratch),
          m_step(m_prior.isNormal() ? m_prior.scale / 4 : m_prior.scale * min(0.1F * sqrt(m_prior.degrees), 0.17F))
    {
        const int effects = density.model().effects();
        for (int i = FirstEffect; i < FirstEffect + effects; ++i) {
            const V extent = max(plan.highest(i, 8) - m_peak[i], m_peak[i] - plan.lowest(i, 8));
            m_step = max(m_step, extent * density.share(i - FirstEffect + 1) * V(1.0F / reach));
        }
        // Each B-spline adds a variance of step²/3. A normal prior's variance is reduced to make up for that.
        const V blur = square(m_step) * V(m_prior.isNormal() ? static_cast<float>(effects) / 3 : 0);
        m_inverseScale = V(1.0F) / sqrt(max(V(square(m_prior.scale)) - blur, square(m_step)));
    }

    /// Tabulates the prior at this level of the control, and spreads each arm's masses, which are in its table's
    /// `spare` column, over the cells.
    WARPFIT_NOINLINE void spread(V controlLevel, const Marginal<V>* tables)
    {
        const auto logPriorAt = [this](V intercept) {
            return logStudent((intercept - V(m_prior.location)) * m_inverseScale, m_prior.degrees);
        };
        const V centre = controlLevel - m_density.level(m_peak, 0) + m_peak[Intercept];
        const V atPeak = logPriorAt(m_peak[Intercept]);
        spend(cells, 150);
        for (int cell = 0; cell < cells; ++cell)
            row(PriorRow)[cell] = massOf(logPriorAt(fma(V(static_cast<float>(cell - reach)), m_step, centre)) - atPeak);
        for (int effect = 0; effect < m_density.model().effects(); ++effect) {
            const Strided<V> masses = row(FirstArmRow + effect);
            spend(tables[effect].rows, 500); // here and in `weigh`
            for (int cell = 0; cell < cells; ++cell)
                masses[cell] = V(0.0F);
            for (int i = 0; i < tables[effect].rows; ++i) {
                forEachCell(effect, tables[effect], i, [&](int cell, V share) {
                    masses[cell] = fma(share, tables[effect].spare[i], masses[cell]);
                });
            }
        }
    }

    /// Multiplies the table's `spare` column by w(θ), relative to the prior's density at the main peak.
    WARPFIT_NOINLINE void weigh(int effect, const Marginal<V>& table) const
    {
        Strided<V> weights = row(PriorRow);
        for (int other = 0, turn = 0; other < m_density.model().effects(); ++other) {
            if (other != effect)
                weights = convolved(weights, row(FirstArmRow + other), row(FirstSpareRow + turn++ % 2));
        }
        for (int i = 0; i < table.rows; ++i) {
            V weight(0.0F);
            forEachCell(effect, table, i, [&](int cell, V share) { weight = fma(share, weights[cell], weight); });
            table.spare[i] *= weight;
        }
    }

private:
    enum Row : std::uint8_t { PriorRow, FirstSpareRow, FirstArmRow = 3 };

    [[nodiscard]] WARPFIT_HOST_DEVICE Strided<V> row(int number) const { return m_scratch.from(number * cells); }

    /// Calls `visit(cell, share)` for the cells around a node that has mass, with the shares of a cubic B-spline.
    template <class Visit>
    WARPFIT_HOST_DEVICE void forEachCell(int effect, const Marginal<V>& table, int node, const Visit& visit) const
    {
        const V offset = table.origin - m_peak[FirstEffect + effect] + table.nodes[node];
        const V place = fma(offset, m_density.share(effect + 1) / m_step, V(float{reach}));
        const MaskOf<V> counts = table.spare[node] > V(0.0F) && place > V(1.0F) && place < V(cells - 2.0F);
        const auto last = static_cast<int>(greatestLane(select(counts, place, V(-2.0F)))) + 2;
        const auto first = static_cast<int>(-greatestLane(select(counts, -place, V(-float{cells})))) - 1;
        const auto cube = [](V x) { return max(x, V(0.0F)) * x * x; };
        for (int cell = first; cell <= last; ++cell) {
            const V distance = abs(place - V(static_cast<float>(cell)));
            visit(cell, select(counts, fma(V(-4.0F), cube(V(1.0F) - distance), cube(V(2.0F) - distance)) * V(1.0F / 6),
                               V(0.0F)));
        }
    }

    WARPFIT_HOST_DEVICE static Strided<V> convolved(Strided<V> weights, Strided<V> masses, Strided<V> sums)
    {
        for (int cell = 0; cell < cells; ++cell)
            sums[cell] = V(0.0F);
        for (int shift = -reach; shift <= reach; ++shift) {
            const V mass = masses[reach + shift];
            if (!any(mass > V(0.0F)))
                continue;
            spend(cells, 14);
            for (int cell = shift < 0 ? -shift : 0; cell < cells && cell + shift < cells; ++cell)
                sums[cell] = fma(mass, weights[cell + shift], sums[cell]);
        }
        return sums;
    }

    const Density<V>& m_density;
    const Coefficients<V>& m_peak;
    Prior m_prior;
    Strided<V> m_scratch;
    V m_step;
    V m_inverseScale;
};

} // namespace warpfit::power

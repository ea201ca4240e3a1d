#pragma once

// The distribution of one arm's log odds, as a table of its log density.
//
// Node t lies at centre + width·sinh(first + step·t), which is nearly even within three SDs and spreads out in the
// tails. Between nodes the log density is the cubic through the four nearest, and it is integrated by the two-point
// Gauss-Legendre rule. The masses below and above each node are kept apart, so that both tails keep their digits. The
// number of nodes and the width are tuning choices, which give probabilities to 0.0001.

#include "core/analyses/power/kernel/posterior/marginal.h"
#include "core/analyses/power/kernel/truth.h"
#include "core/math/gauss_legendre.h"

namespace warpfit::power {

template <class V>
class LevelTable {
public:
    static constexpr int nodes = 64;
    static constexpr int scratchLength = 3 * nodes;

    V mean;
    V variance;

    /// Tabulates `logDensity` from `lowest` to `highest`, and returns the log of its integral.
    template <class Function>
    WARPFIT_HOST_DEVICE V fill(Strided<V> scratch, V centre, V sd, V lowest, V highest, const Function& logDensity)
    {
        spend(nodes, 600);
        m_logs = scratch;
        m_centre = centre;
        m_width = V(3.0F) * sd;
        m_step = (arsinh((highest - centre) / m_width) - arsinh((lowest - centre) / m_width)) * V(1.0F / (nodes - 3));
        m_first = arsinh((lowest - centre) / m_width) - m_step;
        V top(-infinity);
        for (int t = 0; t < nodes; ++t) {
            const V offset = offsetAt(V(static_cast<float>(t)));
            m_logs[t] = logDensity(centre + offset) + V(0.5F) * log(fma(offset, offset, square(m_width)));
            top = max(top, m_logs[t]);
        }
        return top + log(m_step * normalise(top));
    }

    [[nodiscard]] WARPFIT_NOINLINE Tails<V> tails(V level) const { return tailsAt(placeOf(level)); }

    /// Calls `visit(level, mass)` for nodes that cover the levels from `from` to `to`. Returns the masses outside them.
    template <class Visit>
    WARPFIT_HOST_DEVICE Tails<V> integrate(V from, V to, const Visit& visit) const
    {
        constexpr int panels = 4;
        const V first = clamp(placeOf(from), m_low, m_high);
        const V last = clamp(placeOf(to), first, m_high);
        const V length = (last - first) * V(1.0F / panels);
        spend(12 * panels, 500);
        for (int panel = 0; panel < panels; ++panel) {
            forEachGaussNode<12>([&](float node, float weight) {
                const V place = fma(V(static_cast<float>(panel) + node), length, first);
                const V interval = intervalOf(place);
                visit(m_centre + offsetAt(place), V(weight) * length * cubicAt(interval).density(place - interval));
            });
        }
        return {tailsAt(first).below, tailsAt(last).above};
    }

    /// The levels between which all but 10⁻¹¹ of the mass lies.
    [[nodiscard]] WARPFIT_HOST_DEVICE V lowest() const { return m_centre + offsetAt(m_low); }
    [[nodiscard]] WARPFIT_HOST_DEVICE V highest() const { return m_centre + offsetAt(m_high); }

    /// The tails of `other` less this, as log odds or as rates.
    [[nodiscard]] WARPFIT_NOINLINE Tails<V> contrast(const LevelTable& other, V margin, bool isDifference) const
    {
        const auto moved = [isDifference](V level, V by) {
            return isDifference ? withRateMoved(level, by) : level + by;
        };
        Tails<V> sums{V(0.0F), V(0.0F)};
        const Tails<V> outside =
            integrate(moved(other.lowest(), -margin), moved(other.highest(), -margin), [&](V level, V mass) {
                const Tails<V> given = other.tails(moved(level, margin));
                sums = {fma(mass, given.below, sums.below), fma(mass, given.above, sums.above)};
            });
        return {sums.below + outside.above, sums.above + outside.below};
    }

private:
    /// The log density from one node to the next, over which u goes from 0 to 1.
    struct Cubic {
        V logs[4];

        /// It is capped, because the cubic overshoots beside a steep drop.
        [[nodiscard]] WARPFIT_HOST_DEVICE V density(V u) const
        {
            const V v = V(1.0F) - u;
            const V bends = (v + V(1.0F)) * (logs[0] + logs[2] - V(2.0F) * logs[1]) +
                            (u + V(1.0F)) * (logs[1] + logs[3] - V(2.0F) * logs[2]);
            return massOf(
                min(fma(u, logs[2] - logs[1], logs[1]) - u * v * bends * V(1.0F / 6), max(logs[1], logs[2]) + V(0.5F)));
        }

        [[nodiscard]] WARPFIT_HOST_DEVICE V mass(V from, V to) const
        {
            return V(0.5F) * (to - from) *
                   (density(fma(to - from, V(0.211324865F), from)) + density(fma(to - from, V(0.788675135F), from)));
        }
    };

    WARPFIT_HOST_DEVICE static V arsinh(V x)
    {
        const V size = log(abs(x) + sqrt(fma(x, x, V(1.0F))));
        return select(x < V(0.0F), -size, size);
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE V offsetAt(V place) const
    {
        const V growth = Lanes<V>::expOfModerate(fma(m_step, place, m_first));
        return V(0.5F) * m_width * (growth - V(1.0F) / growth);
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE V placeOf(V level) const
    {
        return clamp((arsinh(clamp((level - m_centre) / m_width, V(-1e9F), V(1e9F))) - m_first) / m_step, V(1.0F),
                     V(nodes - 2.0F));
    }

    WARPFIT_HOST_DEVICE static V intervalOf(V place)
    {
        return clamp(nearestWhole(place - V(0.5F)), V(1.0F), V(nodes - 3.0F));
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE Cubic cubicAt(V interval) const
    {
        return {{gather(m_logs.from(-1), interval), gather(m_logs, interval), gather(m_logs.from(1), interval),
                 gather(m_logs.from(2), interval)}};
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE Tails<V> tailsAt(V place) const
    {
        const V interval = intervalOf(place);
        const Cubic cubic = cubicAt(interval);
        return {gather(m_logs.from(nodes), interval) + cubic.mass(V(0.0F), place - interval),
                gather(m_logs.from(2 * nodes + 1), interval) + cubic.mass(place - interval, V(1.0F))};
    }

    /// Makes the density integrate to 1, and finds the tails and the moments. Returns its former integral over e^top.
    WARPFIT_NOINLINE V normalise(V top)
    {
        const Strided<V> below = m_logs.from(nodes);
        const Strided<V> above = m_logs.from(2 * nodes);
        V moments[3] = {V(0.0F), V(0.0F), V(0.0F)};
        for (int t = 0; t < nodes; ++t) {
            m_logs[t] = max(m_logs[t] - top, V(-80.0F));
            const V mass = massOf(m_logs[t]);
            const V offset = offsetAt(V(static_cast<float>(t)));
            moments[0] += mass;
            moments[1] = fma(mass, offset, moments[1]);
            moments[2] = fma(mass * offset, offset, moments[2]);
        }
        mean = m_centre + moments[1] / moments[0];
        variance = moments[2] / moments[0] - square(moments[1] / moments[0]);
        const V logTotal = log(moments[0]);
        for (int t = 0; t < nodes; ++t)
            m_logs[t] -= logTotal;
        m_low = V(1.0F);
        m_high = V(nodes - 2.0F);
        below[1] = above[nodes - 2] = V(0.0F);
        for (int t = 1; t < nodes - 2; ++t) {
            above[t] = Cubic{{m_logs[t - 1], m_logs[t], m_logs[t + 1], m_logs[t + 2]}}.mass(V(0.0F), V(1.0F));
            below[t + 1] = below[t] + above[t];
            m_low += oneWhere<V>(below[t + 1] < V(1e-11F));
        }
        for (int t = nodes - 3; t > 0; --t) {
            above[t] += above[t + 1];
            m_high -= oneWhere<V>(above[t] < V(1e-11F));
        }
        return moments[0];
    }

    Strided<V> m_logs; ///< followed by the masses below each node, and those above
    V m_centre;
    V m_width;
    V m_first;
    V m_step;
    V m_low; ///< this and the next are the places of `lowest` and `highest`
    V m_high;
};

} // namespace warpfit::power

#pragma once

// Nodes for the trapezoid rule whose spacing changes smoothly, so that the rule keeps its exponential accuracy over
// narrow peaks and heavy tails alike.
//
// The nodes are x(k) at whole numbers k, where dx/dk = h(x), so that ∫ f dx ≈ Σ f(x_k)·h(x_k). The classical
// fourth-order Runge-Kutta method steps from one node to the next. Each band asks for the spacing h_b = √(step² +
// (0.3·d)²), where d is a smoothed distance from the band, and h = (Σ h_b⁻⁴)^−¼ is a smooth minimum of these. Far from
// all bands the nodes thus spread out geometrically.
//
// The growth rate of 0.3, the cut-off at 2·10⁻⁷ of the largest mass and the limit of 4,000 nodes are tuning choices.

#include "core/math/launch_budget.h"

namespace warpfit::power {

/// A range that needs nodes `step` apart.
template <class V>
struct Band {
    static constexpr float unused = 1e15F; ///< a step so large that the band has no effect

    V low;
    V high;
    V step;
};

template <class V, int bandCount>
struct QuadratureGrid {
    Band<V> bands[bandCount];
    V stretch = V(1.0F);

    /// The spacing at `x`, which is also the weight of a node there. Away from the bands it grows in proportion to the
    /// distance.
    [[nodiscard]] WARPFIT_HOST_DEVICE V spacing(V x) const
    {
        constexpr float growth = 0.3F;
        V squares[bandCount];
        V least(infinity);
        for (int i = 0; i < bandCount; ++i) {
            const Band<V>& band = bands[i];
            const V softness = V(4.0F) * square(band.step);
            const auto ramp = [softness](V y) { return y + sqrt(fma(y, y, softness)); };
            const V beyond = V(0.5F * growth) * (ramp(band.low - x) + ramp(x - band.high));
            squares[i] = fma(beyond, beyond, square(band.step));
            least = min(least, squares[i]);
        }
        V crowding(bandCount == 1 ? 1.0F : 0.0F);
        for (int i = 0; bandCount > 1 && i < bandCount; ++i)
            crowding += square(least / squares[i]);
        return stretch * sqrt(least / sqrt(crowding));
    }

    /// The node after `x` in `direction` (±1), by the Runge-Kutta rule. `here` is the spacing at `x`.
    [[nodiscard]] WARPFIT_NOINLINE V next(V x, V here, float direction) const
    {
        V sum = here;
        for (int stage = 0; stage < 3; ++stage) {
            here = spacing(fma(V(stage < 2 ? direction / 2 : direction), here, x));
            sum = fma(V(stage < 2 ? 2.0F : 1.0F), here, sum);
        }
        return fma(V(direction / 6), sum, x);
    }
};

/// Sums over a quadrature grid in both directions from a start, until the mass is negligible. It remembers the largest
/// mass at any node, so later walks across less likely parts of a posterior are shorter.
template <class V>
class Walk {
public:
    /// `visit(node, weight, lanes)` gives the mass at a node. The walk goes at least from `low` to `high`.
    template <int bandCount, class Visit>
    WARPFIT_HOST_DEVICE V operator()(const QuadratureGrid<V, bandCount>& grid, V start, V low, V high, MaskOf<V> lanes,
                                     const Visit& visit)
    {
        constexpr int maxNodes = 4000;
        V total(0.0F);
        V atStart(0.0F);
        V previous(0.0F);
        V x = start;
        float direction = 1;
        MaskOf<V> active = lanes;
        for (int node = 0; node < maxNodes; ++node) {
            spend(300.0F * bandCount + 500);
            V weight = grid.spacing(x);
            const V mass = select(active, visit(x, weight, active), V(0.0F));
            total += mass;
            m_most = max(m_most, mass);
            atStart = node == 0 ? mass : atStart;
            active = active && (mass > V(2e-7F) * m_most || mass > previous || (direction > 0 ? x < high : x > low));
            previous = mass;
            if (!any(active)) {
                if (direction < 0)
                    break;
                direction = -1;
                active = lanes;
                previous = atStart;
                x = start;
                weight = grid.spacing(x);
            }
            x = select(active, grid.next(x, weight, direction), x);
        }
        return total;
    }

private:
    V m_most = V(0.0F);
};

} // namespace warpfit::power

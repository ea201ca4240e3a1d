#pragma once

// One effect's marginal posterior, as a table of its masses at the nodes of a quadrature grid.
//
// The mean and SD are trapezoid sums over the nodes. Tail probabilities and quantiles also need the mass between nodes.
// For that, the log of the mass is interpolated as a function of the node's index by Everett's formula, a quintic
// through six nodes, and its exponential is integrated by the three-point Gauss-Legendre rule, with nodes ½ and ½ ±
// √0.15 and weights 8/18 and 5/18. The first and last two intervals lack six nodes, and count as empty. Cubic Hermite
// interpolation gives the effect at a fractional index.
//
// The table's size (192 nodes), the fixed numbers of iterations that find a margin or a quantile within an interval,
// and the limit of 0.5 on the interpolant's overshoot are tuning choices.

#include "core/analyses/power/kernel/sufficient_statistics.h"
#include "core/math/distributions.h"

namespace warpfit::power {

/// The exponential, kept clear of overflow and of denormal numbers.
template <class V>
WARPFIT_HOST_DEVICE V massOf(V logMass)
{
    return select(logMass > V(-70.0F), Lanes<V>::expOfModerate(clamp(logMass, V(-70.0F), V(60.0F))), V(0.0F));
}

/// Interpolating the log of the mass, and not the mass itself, keeps small tail probabilities accurate.
template <class V>
struct Marginal {
    static constexpr int maxNodes = 192;
    static constexpr int scratchLength = 5 * maxNodes;

    Strided<V> nodes; ///< measured from `origin`
    Strided<V> weights;
    Strided<V> logPriors; ///< the log prior plus the log of the weight
    Strided<V> masses;    ///< `finish` replaces them with their logarithms
    Strided<V> spare;     ///< workspace; after `finish`, the mass between each node and the next
    V origin;
    V count; ///< the number of nodes in each lane; `rows` is at least the greatest
    int rows;
    V mean;
    V sd;

    WARPFIT_HOST_DEVICE void placeIn(Strided<V> scratch)
    {
        nodes = scratch;
        weights = scratch.from(maxNodes);
        logPriors = scratch.from(2 * maxNodes);
        masses = scratch.from(3 * maxNodes);
        spare = scratch.from(4 * maxNodes);
    }

    /// Normalises the completed masses, and computes the mean, the SD and the mass of each interval.
    WARPFIT_NOINLINE void finish()
    {
        V total(0.0F);
        V sum(0.0F);
        for (int i = 0; i < rows; ++i) {
            total += masses[i];
            sum = fma(masses[i], nodes[i], sum);
        }
        const V centre = sum / total;
        V squares(0.0F);
        for (int i = 0; i < rows; ++i) {
            masses[i] /= total;
            squares = fma(masses[i], square(nodes[i] - centre), squares);
            masses[i] = log(max(masses[i], V(1e-30F)));
        }
        mean = origin + centre;
        sd = sqrt(squares);
        for (int i = 0; i < rows; ++i)
            spare[i] = i >= 2 && i + 3 < rows
                           ? select(V(static_cast<float>(i + 3)) < count, intervalAt(i).mass(V(0.0F), V(1.0F)), V(0.0F))
                           : V(0.0F);
    }

    [[nodiscard]] WARPFIT_NOINLINE Tails<V> tails(float margin) const
    {
        const V x = V(margin) - origin;
        Tails<V> mass{V(0.0F), V(0.0F)};
        Interval cut = intervalAt(2);
        MaskOf<V> isCut = everyLane<V>(false);
        for (int i = 2; i + 3 < rows; ++i) {
            mass.below += select(nodes[i + 1] <= x, spare[i], V(0.0F));
            mass.above += select(nodes[i] > x, spare[i], V(0.0F));
            const MaskOf<V> here = nodes[i] <= x && x < nodes[i + 1] && spare[i] > V(0.0F);
            if (any(here))
                cut.take(here, intervalAt(i));
            isCut = isCut || here;
        }
        V u = (x - cut.from) / (cut.to - cut.from);
        for (int pass = 0; pass < 4; ++pass)
            u -= (cut.node(u) - x) / (cut.to - cut.from);
        mass.below += select(isCut, cut.mass(V(0.0F), u), V(0.0F));
        mass.above += select(isCut, cut.mass(u, V(1.0F)), V(0.0F));
        return {mass.below / (mass.below + mass.above), mass.above / (mass.below + mass.above)};
    }

    [[nodiscard]] WARPFIT_NOINLINE V quantile(float level) const
    {
        V wanted(0.0F);
        for (int i = 0; i < rows; ++i)
            wanted = fma(spare[i], V(level), wanted);
        Interval cut = intervalAt(2);
        V within(0.0F);
        for (int i = 2; i + 3 < rows; ++i) {
            const MaskOf<V> here = wanted > V(0.0F) && wanted <= spare[i];
            if (any(here))
                cut.take(here, intervalAt(i));
            within = select(here, wanted, within);
            wanted -= spare[i];
        }
        V u(0.5F);
        for (int pass = 0; pass < 5; ++pass)
            u = clamp(u - (cut.mass(V(0.0F), u) - within) / cut.density(u), V(0.0F), V(1.0F));
        return origin + cut.node(u);
    }

private:
    /// The interval from one node to the next, over which u goes from 0 to 1.
    struct Interval {
        V logs[6];
        V from;
        V to;
        V fromWeight;
        V toWeight;

        WARPFIT_HOST_DEVICE void take(MaskOf<V> lanes, const Interval& other)
        {
            for (int k = 0; k < 6; ++k)
                logs[k] = select(lanes, other.logs[k], logs[k]);
            from = select(lanes, other.from, from);
            to = select(lanes, other.to, to);
            fromWeight = select(lanes, other.fromWeight, fromWeight);
            toWeight = select(lanes, other.toWeight, toWeight);
        }

        /// The effect at u, by cubic Hermite interpolation. A node's weight is the derivative of its position with
        /// respect to its index.
        [[nodiscard]] WARPFIT_HOST_DEVICE V node(V u) const
        {
            const V length = to - from;
            const V v = V(1.0F) - u;
            return from + u * (length + v * (v * (fromWeight - length) - u * (toWeight - length)));
        }

        /// The mass per unit of u, by Everett's formula. It is capped, because the quintic overshoots beside a steep
        /// drop.
        [[nodiscard]] WARPFIT_HOST_DEVICE V density(V u) const
        {
            const auto side = [this](int k, V t) {
                const V second = logs[k - 1] + logs[k + 1] - V(2.0F) * logs[k];
                const V fourth = logs[k - 2] + logs[k + 2] - V(2.0F) * logs[k] - V(4.0F) * second;
                return t * fma(fma(t, t, V(-1.0F)) * V(1.0F / 6), fma(fma(t, t, V(-4.0F)) * V(0.05F), fourth, second),
                               logs[k]);
            };
            return exp(clamp(side(2, V(1.0F) - u) + side(3, u), V(-70.0F), max(logs[2], logs[3]) + V(0.5F)));
        }

        /// The mass between two values of u, by the three-point Gauss-Legendre rule.
        [[nodiscard]] WARPFIT_HOST_DEVICE V mass(V low, V high) const
        {
            const auto at = [&](float share) { return density(fma(high - low, V(share), low)); };
            return (high - low) * fma(V(5.0F / 18), at(0.112701665F) + at(0.887298335F), V(8.0F / 18) * at(0.5F));
        }
    };

    [[nodiscard]] WARPFIT_HOST_DEVICE Interval intervalAt(int i) const
    {
        return {{masses[i - 2], masses[i - 1], masses[i], masses[i + 1], masses[i + 2], masses[i + 3]},
                nodes[i],
                nodes[i + 1],
                weights[i],
                weights[i + 1]};
    }
};

} // namespace warpfit::power

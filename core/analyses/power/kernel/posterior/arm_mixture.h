#pragma once

// The posterior of one arm's level, given the slope and sigma: a mixture with a component for each of its prior's.
// Arms are then independent, so the probabilities of their contrasts are sums over pairs of components.

#include "core/analyses/power/kernel/design.h"
#include "core/math/distributions.h"
#include "core/math/launch_budget.h"

namespace warpfit::power {

/// It has the members of LevelTable.
template <class V>
struct NormalLevel {
    V mean;
    V variance;

    [[nodiscard]] WARPFIT_HOST_DEVICE Tails<V> tails(V level) const
    {
        return normalTails((level - mean) / sqrt(variance));
    }
    [[nodiscard]] WARPFIT_HOST_DEVICE Tails<V> contrast(const NormalLevel& other, V margin, bool /*isDifference*/) const
    {
        return NormalLevel{other.mean - mean, other.variance + variance}.tails(margin);
    }

    /// By the trapezoid rule, over all levels.
    template <class Visit>
    WARPFIT_HOST_DEVICE void integrate(V /*from*/, V /*to*/, const Visit& visit) const
    {
        for (int node = -18; node <= 18; ++node) {
            const V z(0.25F * static_cast<float>(node));
            visit(fma(z, sqrt(variance), mean), V(0.25F) * normalDensity(z));
        }
    }
};

template <class V, class Level>
struct ArmMixture {
    int count;
    V weights[maxComponents];
    Level levels[maxComponents];

    /// Turns the weights from logarithms into shares, and returns the log of their sum.
    WARPFIT_HOST_DEVICE V normalise()
    {
        V top = weights[0];
        for (int i = 1; i < count; ++i)
            top = max(top, weights[i]);
        V sum(0.0F);
        for (int i = 0; i < count; ++i)
            sum += weights[i] = exp(weights[i] - top);
        for (int i = 0; i < count; ++i)
            weights[i] /= sum;
        return top + log(sum);
    }

    template <class Function>
    [[nodiscard]] WARPFIT_HOST_DEVICE Tails<V> average(const Function& tailsOf) const
    {
        Tails<V> sums{V(0.0F), V(0.0F)};
        for (int i = 0; i < count; ++i) {
            const Tails<V> own = tailsOf(levels[i]);
            sums = {fma(weights[i], own.below, sums.below), fma(weights[i], own.above, sums.above)};
        }
        return sums;
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE Tails<V> tails(V level) const
    {
        return average([&](const Level& own) { return own.tails(level); });
    }

    /// The tails of `other` less this.
    [[nodiscard]] WARPFIT_HOST_DEVICE Tails<V> contrast(const ArmMixture& other, V margin, bool isDifference) const
    {
        return average([&](const Level& own) {
            return other.average([&](const Level& its) { return own.contrast(its, margin, isDifference); });
        });
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE NormalLevel<V> moments() const
    {
        NormalLevel<V> sums{V(0.0F), V(0.0F)};
        for (int i = 0; i < count; ++i)
            sums.mean = fma(weights[i], levels[i].mean, sums.mean);
        for (int i = 0; i < count; ++i)
            sums.variance = fma(weights[i], levels[i].variance + square(levels[i].mean - sums.mean), sums.variance);
        return sums;
    }
};

/// Writes each arm's chance of having the highest level, or the lowest.
template <class V, class Level>
WARPFIT_NOINLINE void chancesOfBest(const ArmMixture<V, Level>* arms, int count, bool isHigherBetter, V* chances)
{
    V total(0.0F);
    for (int arm = 0; arm < count; ++arm) {
        chances[arm] = V(0.0F);
        for (int i = 0; i < arms[arm].count; ++i) {
            arms[arm].levels[i].integrate(V(-infinity), V(infinity), [&](V level, V mass) {
                spend(count * arms[arm].count, 200);
                for (int other = 0; other < count; ++other) {
                    if (other != arm)
                        mass *= isHigherBetter ? arms[other].tails(level).below : arms[other].tails(level).above;
                }
                chances[arm] = fma(arms[arm].weights[i], mass, chances[arm]);
            });
        }
        total += chances[arm];
    }
    for (int arm = 0; arm < count; ++arm)
        chances[arm] /= total;
}

} // namespace warpfit::power

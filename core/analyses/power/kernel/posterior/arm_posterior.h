#pragma once

// The `auto` engine under priors by arm. Given the slope and sigma the arms are independent (arm_levels.h), so each
// result is an average over those two, by the trapezoid rule on the grids of grid_plan.h. The grid of sigma also
// reaches as far as would explain a conflict between an arm's mean and its prior. A walk along a grid ends once its
// mass has fallen by e⁻¹⁴, which is a tuning choice.
//
// A binary model with a covariate and one beta for each arm has r* for the log odds ratio, which is ten times quicker.
// The chances of being best are taken at the mode of the slope and sigma. Quantiles are found by the secant method on
// the normal score, within the bracket that Cantelli's inequality gives.

#include "core/analyses/power/kernel/posterior/arm_levels.h"
#include "core/analyses/power/kernel/posterior/known_tails.h"
#include "core/analyses/power/kernel/posterior/posteriors.h"

namespace warpfit::power {

/// Where an arm's tables start among those of all the arms.
WARPFIT_HOST_DEVICE int levelTablesBefore(const Model& model, int arm)
{
    return (arm == 0 ? 0 : model.control.count + (arm - 1) * model.treated.count) * LevelTable<float>::scratchLength;
}

template <class V>
class ArmPosterior {
public:
    WARPFIT_HOST_DEVICE explicit ArmPosterior(const PosteriorInput<V>& posteriorInput)
        : m_input(posteriorInput), m_model(posteriorInput.task.design.model),
          m_density(m_model, posteriorInput.statistics),
          m_top(findMode(m_density, m_density.estimate(), nothingHeld,
                         posteriorInput.lanes && everyLane<V>(hasNuisance()))),
          m_quick(m_density, m_top)
    {
    }

    [[nodiscard]] WARPFIT_NOINLINE Tails<V> tails(int effect, Margin margin)
    {
#ifndef __CUDA_ARCH__
        if (m_model.family == Family::Logistic && !m_model.hasCovariate)
            return rememberedTails(effect, margin);
#endif
        const MaskOf<V> regular = regularLanes() && everyLane<V>(!margin.isDifference);
        const V score = any(regular) ? m_quick.score(effect, margin.value, regular) : V(0.0F);
        const MaskOf<V> hard = m_input.lanes && !(regular && isFinite(score));
        return any(hard)
                   ? select(hard, average({effect, V(margin.value), margin.isDifference}, hard), normalTails(-score))
                   : normalTails(-score);
    }

    [[nodiscard]] WARPFIT_NOINLINE Summary<V> summary(int effect, MaskOf<V> lanes)
    {
        const MaskOf<V> regular = lanes && regularLanes();
        Summary<V> summary = m_quick.summary(effect, regular);
        const MaskOf<V> hard = lanes && !(regular && isFinite(summary.sd));
        if (!any(hard))
            return summary;
        const V origin = m_model.hasControl ? m_top.beta[FirstEffect + effect] : V(0.0F);
        const auto [offset, squares] = average({.effect = effect, .margin = origin, .isOfMoments = true}, hard);
        const V sd = sqrt(squares - square(offset));
        summary.mean = select(hard, origin + offset, summary.mean);
        summary.sd = select(hard, sd, summary.sd);
        for (int i = 0; i < 3; ++i)
            summary.quantiles[i] =
                select(hard, quantile(effect, summaryLevel(i), origin + offset, sd, hard), summary.quantiles[i]);
        return summary;
    }

    WARPFIT_NOINLINE void findChancesOfBest(bool isHigherBetter, V* chances)
    {
        const V degrees = max(residualDegrees(m_model, m_density.data()) - V(1.0F), V(1.0F));
        if (hasNuisance() || !m_hasArms)
            placeArms(m_top.beta[Slope],
                      m_model.estimatesSigma() ? V(0.5F) * log(m_density.patients() / degrees) : V(0.0F),
                      m_input.lanes);
        if (m_model.family == Family::Linear)
            chancesOfBest(m_means + 1, m_model.effects(), isHigherBetter, chances);
        else
            chancesOfBest(m_rates + 1, m_model.effects(), isHigherBetter, chances);
    }

private:
    /// The tails at a margin, or in their place the first two moments about it.
    struct Query {
        int effect;
        V margin;
        bool isDifference = false;
        bool isOfMoments = false;
    };

    /// A weighted mean whose weights are given as logarithms.
    struct Average {
        V top = V(-1e30F);
        V total = V(0.0F);
        Tails<V> sums{V(0.0F), V(0.0F)};

        WARPFIT_HOST_DEVICE void add(MaskOf<V> lanes, V logMass, const Tails<V>& values)
        {
            lanes = lanes && logMass > top - V(60.0F);
            const V higher = select(lanes, max(top, logMass), top);
            const V kept = exp(top - higher);
            const V mass = exp(logMass - higher);
            total = select(lanes, fma(total, kept, mass), total);
            sums = select(
                lanes, Tails<V>{fma(sums.below, kept, mass * values.below), fma(sums.above, kept, mass * values.above)},
                sums);
            top = higher;
        }
    };

    [[nodiscard]] WARPFIT_HOST_DEVICE bool hasNuisance() const
    {
        return m_model.hasCovariate || m_model.estimatesSigma();
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE MaskOf<V> regularLanes() const
    {
        const bool suits =
            m_model.keepsCovariates() && m_model.hasControl && m_model.control.count == 1 && m_model.treated.count == 1;
        return m_input.lanes && m_quick.isRegular() && everyLane<V>(suits);
    }

    Tails<V> rememberedTails(int effect, Margin margin)
    {
        constexpr int width = Lanes<V>::width;
        const ArmData<V>* const arms = m_input.statistics.arms;
        const LaneValues<V> counts[] = {LaneValues<V>(arms[0].patients), LaneValues<V>(arms[0].events),
                                        LaneValues<V>(arms[effect + 1].patients),
                                        LaneValues<V>(arms[effect + 1].events)};
        const auto keyOf = [&](int lane) {
            return CountKey{m_input.task.priorIdentity,
                            {counts[0].lane[lane], counts[1].lane[lane], counts[2].lane[lane], counts[3].lane[lane]},
                            margin.value,
                            margin.isDifference,
                            width};
        };
        const LaneValues<V> isWanted(oneWhere<V>(m_input.lanes));
        LaneValues<V> below(V(0.0F));
        LaneValues<V> above(V(0.0F));
        bool isKnown = true;
        for (int lane = 0; lane < width && isKnown; ++lane) {
            const Tails<float>* known = isWanted.lane[lane] > 0 ? recallTails(keyOf(lane)) : nullptr;
            isKnown = known != nullptr || isWanted.lane[lane] == 0;
            below.lane[lane] = known ? known->below : 0;
            above.lane[lane] = known ? known->above : 0;
        }
        if (isKnown)
            return {below.packed(), above.packed()};
        const Tails<V> found = average({effect, V(margin.value), margin.isDifference}, m_input.lanes);
        below = LaneValues<V>(found.below);
        above = LaneValues<V>(found.above);
        for (int lane = 0; lane < width; ++lane) {
            if (isWanted.lane[lane] > 0)
                rememberTails(keyOf(lane), {below.lane[lane], above.lane[lane]});
        }
        return found;
    }

    /// Returns the log of the marginal posterior density of the slope and ln σ, up to a constant.
    WARPFIT_NOINLINE V placeArms(V slope, V logSigma, MaskOf<V> lanes)
    {
        const ScratchLayout& layout = m_input.task.scratch;
        m_hasArms = true;
        V sum = m_density.sharedLog(slope, logSigma);
        for (int arm = m_model.hasControl ? 0 : 1; arm < m_model.arms; ++arm) {
            sum += m_model.family == Family::Linear
                       ? findMean(m_density, arm, slope, m_density.precision(logSigma), m_means[arm])
                       : findRate(m_density, arm, slope, lanes,
                                  m_input.scratch.from(layout.posterior + levelTablesBefore(m_model, arm)),
                                  m_input.scratch.from(layout.odds), m_rates[arm]);
        }
        return sum;
    }

    template <class Level>
    [[nodiscard]] WARPFIT_HOST_DEVICE Tails<V> answer(const Query& query, const ArmMixture<V, Level>* arms) const
    {
        if (!query.isOfMoments)
            return effectTails(m_model, arms, query.effect, query.margin, query.isDifference);
        const NormalLevel<V> control = m_model.hasControl ? arms[0].moments() : NormalLevel<V>{V(0.0F), V(0.0F)};
        const NormalLevel<V> treated = arms[query.effect + 1].moments();
        const V offset = treated.mean - control.mean - query.margin;
        return {offset, fma(offset, offset, treated.variance + control.variance)};
    }

    [[nodiscard]] WARPFIT_NOINLINE Tails<V> answer(const Query& query) const
    {
        return m_model.family == Family::Linear ? answer(query, m_means) : answer(query, m_rates);
    }

    /// The ln σ that would explain the distance of every arm's mean from its prior's farthest component.
    [[nodiscard]] WARPFIT_HOST_DEVICE V logSigmaOfConflict() const
    {
        V squares(0.0F);
        for (int index = 0; index < m_model.arms; ++index) {
            const ArmData<V>& arm = m_density.data().arms[index];
            const ArmPrior& prior = m_model.priorOf(index);
            V farthest(0.0F);
            for (int i = 0; i < prior.count; ++i)
                farthest = max(farthest,
                               square(arm.meanOutcome - V(prior.components[i].a)) - V(square(prior.components[i].b)));
            squares = fma(arm.patients, farthest, squares);
        }
        return V(0.5F) * log1p(squares / m_density.data().residualSquares);
    }

    /// Calls `visit(node, log weight, lanes)`, which gives the log of its mass, up from the mode and then down. Returns
    /// the largest.
    template <class Visit>
    WARPFIT_HOST_DEVICE V walk(const GridPlan<V>& plan, Coefficient i, MaskOf<V> lanes, const Average& average,
                               const Visit& visit) const
    {
        if (!m_density.has(i))
            return visit(V(0.0F), V(0.0F), lanes);
        QuadratureGrid<V, 3> grid = plan.grid(i, V(0.0F));
        const V high = i == LogSigma ? max(plan.highest(i), logSigmaOfConflict()) : plan.highest(i);
        grid.bands[0].high += i == LogSigma ? high - plan.highest(i) : V(0.0F);
        V most(-infinity);
        for (int side = 0; side < 2; ++side) {
            const float direction = side == 0 ? 1 : -1;
            V x = plan.main().beta[i];
            V previous = most;
            MaskOf<V> active = lanes;
            for (int node = 0; node < 4000 && any(active); ++node) {
                spend(1500);
                const V weight = grid.spacing(x);
                if (side == 0 || node > 0) {
                    const V logMass = select(active, visit(x, log(weight), active), V(-infinity));
                    active = active && (logMass > average.top - V(14.0F) || logMass > previous ||
                                        (side == 0 ? x < high : x > plan.lowest(i)));
                    most = max(most, logMass);
                    previous = logMass;
                }
                x = select(active, grid.next(x, weight, direction), x);
            }
        }
        return most;
    }

    WARPFIT_NOINLINE Tails<V> average(const Query& query, MaskOf<V> lanes)
    {
        if (!hasNuisance()) {
            if (!m_hasArms)
                placeArms(V(0.0F), V(0.0F), m_input.lanes);
            return answer(query);
        }
        const GridPlan<V> plan(m_density, m_top, lanes);
        Average average;
        walk(plan, LogSigma, lanes, average, [&](V logSigma, V outer, MaskOf<V> atSigma) {
            return walk(plan, Slope, atSigma, average, [&](V slope, V inner, MaskOf<V> active) {
                const V logMass = outer + inner + placeArms(slope, logSigma, active);
                average.add(active, logMass, answer(query));
                return logMass;
            });
        });
        return {average.sums.below / average.total, average.sums.above / average.total};
    }

    WARPFIT_HOST_DEVICE V quantile(int effect, float level, V mean, V sd, MaskOf<V> lanes)
    {
        const V wanted = normalScore(Tails<V>{V(level), V(1 - level)});
        V low = fma(V(-6.3F), sd, mean);
        V high = fma(V(6.3F), sd, mean);
        V x = fma(wanted, sd, mean);
        V slope = sd;
        V earlier = x;
        V earlierMiss(0.0F);
        for (int step = 0; step < 24 && any(lanes); ++step) {
            const V miss = normalScore(average({effect, x}, lanes)) - wanted;
            low = select(miss < V(0.0F), x, low);
            high = select(miss < V(0.0F), high, x);
            slope = step == 0 ? slope : (x - earlier) / (miss - earlierMiss);
            earlier = x;
            earlierMiss = miss;
            const V next = fma(-miss, slope, x);
            x = select(lanes, select(next >= low && next <= high, next, V(0.5F) * (low + high)), x);
            lanes = lanes && abs(x - earlier) > V(2e-3F) * sd;
        }
        return x;
    }

    const PosteriorInput<V>& m_input;
    const Model& m_model;
    Density<V> m_density;
    Mode<V> m_top;
    AsymptoticPosterior<V> m_quick;
    bool m_hasArms = false; ///< whether the next two have been found
    MeanMixture<V> m_means[maxArms];
    RateMixture<V> m_rates[maxArms];
};

} // namespace warpfit::power

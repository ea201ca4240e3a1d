#pragma once

// A whole trial: simulate, find the posterior, decide, count. Patients never leave the lane's scratch.

#include "core/analyses/power/binary_trial.h"
#include "core/analyses/power/linear_trial.h"

namespace warpfit::power {
namespace detail {

template <class V>
struct Verdict {
    MaskOf<V> efficacy;
    MaskOf<V> futility;
    V probability; ///< of the first efficacy criterion
};

/// Applies both rules. `tailsAt(margin)` is the posterior, and is not asked twice running for one margin.
template <class V, class TailsAt>
WARPFIT_KERNEL Verdict<V> decide(const TrialDesign& design, const TailsAt& tailsAt)
{
    Verdict<V> verdict{everyLane<V>(true), everyLane<V>(design.futility.count > 0), V(0.0F)};
    float margin = notANumber;
    Tails<V> tails{V(0.0F), V(0.0F)};
    for (int i = 0; i < design.efficacy.count + design.futility.count; ++i) {
        const bool forEfficacy = i < design.efficacy.count;
        const Criterion criterion =
            forEfficacy ? design.efficacy.criteria[i] : design.futility.criteria[i - design.efficacy.count];
        if (criterion.margin != margin)
            tails = tailsAt(criterion.margin);
        margin = criterion.margin;
        const V against = forEfficacy == design.higherIsBetter ? tails.below : tails.above;
        MaskOf<V>& holds = forEfficacy ? verdict.efficacy : verdict.futility;
        holds = holds && against <= V(criterion.doubt);
        if (i == 0)
            verdict.probability = V(1.0F) - against;
    }
    verdict.futility = verdict.futility && !verdict.efficacy;
    return verdict;
}

template <class V>
WARPFIT_KERNEL void count(Tally& tally, const Verdict<V>& verdict, V events, int trials)
{
    const auto add = [trials](std::uint64_t& sum, V values) {
        const LaneValues<V> each(values + V(0.5F));
        for (int lane = 0; lane < Lanes<V>::width && lane < trials; ++lane)
            sum += static_cast<std::uint32_t>(each.lane[lane]);
    };
    add(tally.efficacy, select(verdict.efficacy, V(1.0F), V(0.0F)));
    add(tally.futility, select(verdict.futility, V(1.0F), V(0.0F)));
    add(tally.events, events);
    add(tally.probability,
        select(verdict.probability > V(0.0F), verdict.probability * V(Tally::probabilityUnits), V(0.0F)));
}

} // namespace detail

/// Adds the task's trials from number `first` on, one to a lane, to `tally`.
template <OutcomeModel model, class V>
WARPFIT_KERNEL void runTrials(const TrialTask& task, int first, Strided<V> scratch, Tally& tally)
{
    const TrialDesign& design = task.design;
    const RandomItems<V> random{task.seed, task.firstTrial + first};
    if constexpr (model == OutcomeModel::Continuous) {
        const Estimate<V> estimate = simulateEstimate(design, random);
        const auto verdict =
            detail::decide<V>(design, [&](float margin) { return linearTails(estimate, design.effectPrior, margin); });
        detail::count(tally, verdict, V(0.0F), task.count - first);
    } else {
        const BinaryData<V> data = simulatePatients(design, random, scratch);
        const BinaryPosterior<V> posterior(data, design);
        const auto verdict = detail::decide<V>(design, [&](float margin) { return posterior.tails(margin); });
        V events(0.0F);
        for (const BinaryArm<V>& arm : data.arms)
            events = fma(arm.meanOutcome, V(static_cast<float>(arm.patients)), events);
        detail::count(tally, verdict, events, task.count - first);
    }
}

} // namespace warpfit::power

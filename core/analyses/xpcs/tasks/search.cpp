#include "core/analyses/xpcs/tasks/search.h"

#include "core/analyses/xpcs/kernel/simd_routines.h"
#include "core/engine/pipeline.h"
#include <algorithm>
#include <cmath>

// A multi-start search for the least-squares optima, on the store's sample of pairs of frames. The first start is the
// job's. In each of the others, a rate's level corresponds to a decay time that is log-uniform between half the
// shortest lag and twice the window. Exponents are uniform within ±1.2 and phi0 within ±90°, shifted to fit the bounds.
//
// Every start gets 7 Levenberg-Marquardt evaluations. The best quarter (at least six) goes on to 21, and the best
// quarter of those to convergence. Fits whose sums of squares differ by under 0.01 residual variances count as one.
// The plausible fits are ranked apart as well, so that the others cannot crowd them out. A contrast is plausible within
// ±2, or within twice its map's first g2 less 1 if that is more, as for maps that are not normalised. It is given
// five errors of room, since a map that decays within a frame says little of its contrast.
// These numbers, and the default of 160 starts (32 without flow), are tuning choices.

namespace warpfit::xpcs {
namespace {

/// A rough offset and contrast for a robust loss to start from. The offset is the values' 20th percentile, and the
/// contrast is the distance from there to the 90th.
Scaling roughScaling(std::span<const Numbers> maps)
{
    Numbers values;
    for (const Numbers& map : maps)
        std::ranges::copy_if(map, std::back_inserter(values), [](double value) { return !std::isnan(value); });
    if (values.empty())
        return {};
    std::ranges::sort(values);
    return {values[values.size() / 5], values[values.size() * 9 / 10] - values[values.size() / 5]};
}

Projection sumSample(const MapStore& store, const FitSpec& spec, const Iterate& iterate)
{
    const Experiment& experiment = store.experiment();
    const PairSample& sample = store.sample();
    Pass pass = experiment.pass();
    pass.loss = spec.loss;
    pass.lossScale = spec.lossScale;
    thread_local Numbers tables;
    thread_local Numbers differences;
    const std::size_t count = sample.values.front().size();
    tables.resize(pass.mapTables(0));
    differences.assign((Spread + 1) * count, 0);
    experiment.fillFrameTables(iterate.parameters, tables.data());
    for (std::size_t table = 0; table <= Spread; ++table) {
        const double* own = &tables[table * pass.stride];
        std::ranges::transform(sample.pairs, &differences[table * count],
                               [own](const std::array<int, 2>& pair) { return own[pair[1]] - own[pair[0]]; });
    }
    Numbers sums(std::size_t{sumCount} * pass.maps);
    const MapRoutines& routines = WARPFIT_FOR_SIMD_SET(chosenSimdSet(), mapRoutines);
    for (int map = 0; map < pass.maps; ++map)
        routines.sumPairs(pass, experiment.termsOf(iterate.parameters, map, iterate.scalings[map]), differences.data(),
                          sample.values[map].data(), static_cast<int>(count), &sums[std::size_t{sumCount} * map]);
    return project(experiment, iterate, sums, spec.sharesScaling, spec.loss);
}

/// Draws a start whose rates the time window can resolve. The bounds are no guide to that range, so they only clamp it.
Parameters randomStart(const FitSpec& spec, const Selection& selection, std::uint32_t number)
{
    const Experiment& experiment = selection.experiment;
    RandomStream random(spec.seed, number, 0x80000000U);
    const auto around = [&](int index, double reach) {
        const ParameterSpec& own = spec.parameters[index];
        const double low = std::max(std::min(-reach, own.upper - 2 * reach), own.lower);
        return own.clamped(std::lerp(low, std::min(low + 2 * reach, own.upper), random.uniform()));
    };
    Parameters start{};
    for (const Rate rate : experiment.rates()) {
        const double shortest = 0.5 * selection.minLag;
        const double level =
            rateDecayingIn(shortest * std::pow(2 * experiment.frames / shortest, random.uniform()), rate, experiment);
        start[rate + exponentPart] = around(rate + exponentPart, 1.2);
        const double power = std::pow(experiment.referenceTime(), start[rate + exponentPart]);
        start[rate + amplitudePart] = spec.parameters[rate].clamped(
            std::max(level - spec.parameters[rate + offsetPart].clamped(0), level / 10) / power);
        start[rate + offsetPart] =
            spec.parameters[rate + offsetPart].clamped(level - start[rate + amplitudePart] * power);
    }
    start[phi0Index] = around(phi0Index, 90);
    return start;
}

/// Whether two fits found the same optimum, or points of the same flat valley.
bool areAlike(const Descent& a, const Descent& b)
{
    return std::abs(a.rss() - b.rss()) < 0.01 * a.variance();
}

/// Keeps the best quarter of fits that are in order of merit, and half as many of those that are plausible.
void keepBestQuarter(std::vector<Descent>& descents, const MapStore& store)
{
    const std::size_t wanted = std::max<std::size_t>(descents.size() / 4, 6);
    std::vector<Descent> kept;
    for (std::size_t plausible = 0; Descent & descent : descents) {
        const bool isPlausible = !isImplausible(descent, store);
        if (kept.size() < wanted || (isPlausible && 2 * plausible < wanted)) {
            plausible += isPlausible ? 1 : 0;
            kept.push_back(std::move(descent));
        }
    }
    descents = std::move(kept);
}

} // namespace

bool isImplausible(const Descent& fit, const MapStore& store)
{
    bool decays = false;
    for (std::size_t map = 0; map < store.surveys().size(); ++map) {
        const Group& group = fit.projection().groupOf(map);
        if (group.rank < 2)
            continue;
        const double least = std::abs(group.best.contrast) - 5 * std::sqrt(fit.variance() * group.inverse(1, 1));
        if (least > 2 * std::fmax(std::abs(store.surveys()[map].g2.first() - 1), 1))
            return true;
        decays = decays || least > 0;
    }
    return !decays;
}

std::vector<Descent> searchSample(const MapStore& store, const FitSpec& spec, int threads, const std::stop_token& stop)
{
    const Experiment& experiment = store.experiment();
    const std::vector<Numbers>& values = store.sample().values;
    std::vector<Scaling> scalings;
    scalings.reserve(values.size());
    for (const Numbers& map : values)
        scalings.push_back(spec.sharesScaling && !scalings.empty()
                               ? scalings.front()
                               : roughScaling(spec.sharesScaling ? std::span(values) : std::span(&map, 1)));

    const int starts = spec.freeCount() == 0 ? 1 : spec.starts.value_or(experiment.isFlow ? 160 : 32);
    std::vector<Descent> descents;
    descents.reserve(starts);
    for (int number = 0; number < starts; ++number)
        descents.emplace_back(
            spec, experiment,
            Iterate{number == 0 ? givenStart(spec, experiment) : randomStart(spec, store.selection(), number),
                    scalings});

    // After each of the first two stages, only the best quarter of the fits goes on.
    int taken = 0;
    for (const int until : {7, 21, spec.maxIterations}) {
        const int evaluations = std::max(std::min(until, spec.maxIterations) - taken, 0);
        if (taken > 0)
            keepBestQuarter(descents, store);
        parallelFor(std::ssize(descents), threads, [&](std::int64_t i) {
            throwIfStopped(stop);
            descents[i].run([&](const Iterate& iterate) { return sumSample(store, spec, iterate); }, evaluations);
        });
        taken += evaluations;
        std::ranges::stable_sort(descents, {}, &Descent::rss);
        std::erase_if(descents, [](const Descent& descent) { return std::isinf(descent.rss()); });
        descents.erase(std::ranges::unique(descents, areAlike).begin(), descents.end());
    }
    // One that leaves half as much again unexplained does not fit at all.
    const double worst = descents.empty() ? 0 : 1.5 * descents.front().rss();
    std::ranges::stable_partition(descents,
                                  [&](const Descent& one) { return one.rss() <= worst && !isImplausible(one, store); });
    return descents;
}

} // namespace warpfit::xpcs

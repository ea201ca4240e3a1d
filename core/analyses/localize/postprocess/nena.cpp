#include "core/analyses/localize/postprocess/nena.h"

#include "core/analyses/localize/postprocess/blinks.h"
#include "core/math/lanes.h"
#include "core/math/statistics.h"

#include <algorithm>
#include <map>

// Nearest-neighbour analysis (NeNA; Endesfelder et al. 2014, doi:10.1007/s00418-014-1192-3). If a molecule is seen in
// two frames with a precision σ, the step between them has Rayleigh's density r/(2σ²)·exp(−r²/(4σ²)). Steps to other
// molecules, within R = 200 nm, are taken to be half from an even field and half from filaments: r/R² + 1/(2R).
// Expectation-maximisation fits σ and the share of true pairs. Beads are left out, since they are far brighter.
//
// At least a fifth of the steps must be true pairs, and σ must be under 50 nm. Of a large table, four runs of
// consecutive rows are used. These limits are tuning choices.

namespace warpfit::localize {
namespace {

constexpr double longestStepNm = 200;

Integers sampledRuns(Integers rows)
{
    constexpr std::size_t runs = 4;
    constexpr std::size_t runLength = 40'000;
    if (rows.size() <= runs * runLength)
        return rows;
    Integers some;
    for (std::size_t run = 0; run < runs; ++run)
        std::copy_n(&rows[run * rows.size() / runs], runLength, std::back_inserter(some));
    return some;
}

Numbers stepsOf(const std::vector<SpotPlace>& spots)
{
    const Blinks blinks = blinksOf(spots, 2);
    const std::vector<std::size_t> order = byFrameAndX(spots);
    const auto keyOf = [&spots](std::size_t i) { return std::pair(spots[i].frame, spots[i].place[0]); };
    Numbers steps;
    auto left = order.begin();
    for (const std::size_t i : order) {
        const auto [frame, x] = keyOf(i);
        left = std::find_if(left, order.end(), [&, from = std::pair(frame + 1, x - longestStepNm)](std::size_t j) {
            return keyOf(j) >= from;
        });
        double nearest = square(longestStepNm);
        for (auto j = left; j != order.end() && keyOf(*j) < std::pair(frame + 1, x + longestStepNm); ++j)
            nearest =
                std::min(nearest, square(spots[*j].place[0] - x) + square(spots[*j].place[1] - spots[i].place[1]));
        if (nearest < square(longestStepNm) && !blinks.isBead(blinks.ofSpot[i]))
            steps.push_back(std::max(std::sqrt(nearest), 1e-3));
    }
    return steps;
}

} // namespace

double nearestNeighbourPrecision(const Table& spots, Integers rows)
{
    constexpr double minPairs = 100;
    const Integers some = sampledRuns(std::move(rows));
    const std::vector<SpotPlace> places = placesOf(TableRows(spots, &some), 2);
    if (std::ranges::adjacent_find(places, std::not_equal_to(), &SpotPlace::frame) == places.end())
        return notANumber;
    const Numbers steps = stepsOf(places);
    const auto count = static_cast<double>(steps.size());
    if (count < minPairs)
        return notANumber;
    constexpr double binsPerE = 50;
    std::map<long, double> bins;
    for (const double step : steps)
        ++bins[std::lround(binsPerE * std::log(step))];

    double variance = 2 * square(quantile(steps, 0.2)); // of a step along one axis
    double pairs = 0.7 * count;
    for (int round = 0; round < 200 && pairs > 1; ++round) {
        const double share = std::exchange(pairs, 0) / count;
        double squares = 0;
        for (const auto& [bin, number] : bins) {
            const double step = std::exp(static_cast<double>(bin) / binsPerE);
            const double same = share * step / variance * std::exp(-square(step) / (2 * variance));
            const double weight =
                number * same / (same + (1 - share) * (step / longestStepNm + 0.5) / longestStepNm + 1e-300);
            pairs += weight;
            squares += weight * square(step);
        }
        variance = squares / (2 * pairs);
    }
    const double precision = std::sqrt(variance / 2);
    return pairs >= std::max(minPairs, 0.2 * count) && precision < 50 ? precision : notANumber;
}

} // namespace warpfit::localize

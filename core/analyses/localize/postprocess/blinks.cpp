#include "core/analyses/localize/postprocess/blinks.h"

#include "core/math/distributions.h"
#include "core/math/statistics.h"

#include <algorithm>
#include <map>
#include <numeric>

// A spot continues a blink whose last spot is within four joint standard errors, or 30 nm if that is more, and at most
// 250 nm. The errors miss one true link in 3,000. In 3-D, z must agree to five joint errors or 100 nm. Links across
// fewer dark frames are made first, and then the shorter ones. A blink that is 20 times as long as the median and 20
// spots more, or that lasts over half of a movie of 80 frames or more, is a bead. These limits are tuning choices.

namespace warpfit::localize {
namespace {

constexpr double maxLinkNm = 250;

struct Link {
    std::int64_t frames;
    double squaredNm;
    std::size_t earlier;
    std::size_t later;

    auto operator<=>(const Link&) const = default;
};

std::optional<double> squaredLink(const SpotPlace& a, const SpotPlace& b)
{
    const double squared = square(a.place[0] - b.place[0]) + square(a.place[1] - b.place[1]);
    const double variance = (a.variance[0] + a.variance[1] + b.variance[0] + b.variance[1]) / 2;
    const bool isNear = squared < std::clamp(16 * variance, square(30.0), square(maxLinkNm)) &&
                        square(a.place[2] - b.place[2]) < std::max(25 * (a.variance[2] + b.variance[2]), square(100.0));
    return isNear ? std::optional(squared) : std::nullopt;
}

/// The first spot of each spot's blink.
std::vector<std::size_t> firstSpots(std::span<const SpotPlace> spots, int maxGap)
{
    const std::vector<std::size_t> order = byFrameAndX(spots);
    const auto xOf = [&spots](std::size_t i) { return spots[i].place[0]; };
    std::vector<std::size_t> firsts(spots.size());
    std::iota(firsts.begin(), firsts.end(), 0);
    std::vector<bool> isContinued(spots.size());
    std::vector<std::size_t> ends; // of the blinks that may go on, by x
    std::vector<std::size_t> nextEnds;
    std::vector<Link> links;
    for (auto begin = order.begin(); begin != order.end();) {
        const std::int64_t frame = spots[*begin].frame;
        const std::span current(
            begin, std::find_if(begin, order.end(), [&](std::size_t i) { return spots[i].frame != frame; }));
        std::erase_if(ends, [&](std::size_t i) { return isContinued[i] || spots[i].frame < frame - maxGap - 1; });
        links.clear();
        for (auto left = ends.begin(); const std::size_t later : current) {
            left = std::find_if(left, ends.end(), [&](std::size_t i) { return xOf(i) > xOf(later) - maxLinkNm; });
            for (auto earlier = left; earlier != ends.end() && xOf(*earlier) < xOf(later) + maxLinkNm; ++earlier) {
                if (const std::optional<double> squared = squaredLink(spots[*earlier], spots[later]))
                    links.push_back({frame - spots[*earlier].frame, *squared, *earlier, later});
            }
        }
        std::ranges::sort(links);
        for (const Link& link : links) {
            if (!isContinued[link.earlier] && firsts[link.later] == link.later) {
                isContinued[link.earlier] = true;
                firsts[link.later] = firsts[link.earlier];
            }
        }
        nextEnds.clear();
        std::ranges::merge(ends, current, std::back_inserter(nextEnds), {}, xOf, xOf);
        ends.swap(nextEnds);
        begin += std::ssize(current);
    }
    return firsts;
}

/// Turns the values of a column's spots into those of their blinks.
class BlinkSums {
public:
    BlinkSums(const TableRows& spots, const Blinks& blinks) : m_spots(spots), m_blinks(blinks) {}

    [[nodiscard]] Numbers sum(
        const Column& column, double (*term)(double) = [](double value) { return value; }) const
    {
        Numbers sums(m_blinks.lengths.size());
        for (std::size_t i = 0; i < m_spots.size(); ++i)
            sums[m_blinks.ofSpot[i]] += term(column.number(m_spots[i]));
        return sums;
    }

    [[nodiscard]] Numbers inQuadrature(const Column& column) const
    {
        Numbers sums = sum(column, square<double>);
        std::ranges::transform(sums, sums.begin(), [](double value) { return std::sqrt(value); });
        return sums;
    }

    [[nodiscard]] Numbers perSpot(Numbers totals) const
    {
        std::ranges::transform(totals, m_blinks.lengths, totals.begin(), std::divides());
        return totals;
    }

    /// By Fisher's method.
    [[nodiscard]] Numbers combinedProbability(const Column& column) const
    {
        Numbers values = sum(column, [](double probability) { return std::log(std::max(probability, 1e-300)); });
        std::map<std::int64_t, ChiSquaredTail> tails;
        for (std::size_t i = 0; i < values.size(); ++i) {
            const std::int64_t length = m_blinks.lengths[i];
            const ChiSquaredTail& tail = tails.try_emplace(length, static_cast<int>(2 * length)).first->second;
            const bool isCombined = length > 1 && !std::isnan(values[i]);
            values[i] = std::exp(isCombined ? tail.logAbove(static_cast<float>(-2 * values[i])) : values[i]);
        }
        return values;
    }

    /// The least of each blink's values, or the greatest.
    [[nodiscard]] Integers extreme(const Integers& values, bool isLeast) const
    {
        Integers extremes(m_blinks.lengths.size(), isLeast ? INT64_MAX : INT64_MIN);
        for (std::size_t i = 0; i < m_spots.size(); ++i) {
            std::int64_t& extreme = extremes[m_blinks.ofSpot[i]];
            extreme = isLeast ? std::min(extreme, values[m_spots[i]]) : std::max(extreme, values[m_spots[i]]);
        }
        return extremes;
    }

    [[nodiscard]] decltype(Column::values) merged(const Column& column) const
    {
        const std::string& name = column.name;
        if (column.isText())
            return Labels{{"ok"}, std::vector<std::uint32_t>(m_blinks.lengths.size())};
        if (const auto* integers = std::get_if<Integers>(&column.values))
            return extreme(*integers, name == "id" || name == "frame");
        if (name == "photons" || name == "deviance" || name == "chi2")
            return sum(column);
        if (name == "photons_se")
            return inQuadrature(column);
        if (name == "p_value")
            return combinedProbability(column);
        return perSpot(name.ends_with("_se") || name.ends_with("_se_nm") ? inQuadrature(column) : sum(column));
    }

private:
    const TableRows& m_spots;
    const Blinks& m_blinks;
};

} // namespace

std::vector<std::size_t> byFrameAndX(std::span<const SpotPlace> spots)
{
    std::vector<std::size_t> order(spots.size());
    std::iota(order.begin(), order.end(), 0);
    if (!std::ranges::is_sorted(spots, {}, &SpotPlace::frame))
        std::ranges::stable_sort(order, {}, [&spots](std::size_t i) { return spots[i].frame; });
    for (auto begin = order.begin(); begin != order.end();) {
        const auto end =
            std::find_if(begin, order.end(), [&](std::size_t i) { return spots[i].frame != spots[*begin].frame; });
        std::ranges::sort(begin, end, {}, [&spots](std::size_t i) { return std::pair(spots[i].place[0], i); });
        begin = end;
    }
    return order;
}

Blinks blinksOf(std::span<const SpotPlace> spots, int maxGap)
{
    Blinks blinks{firstSpots(spots, maxGap)};
    if (spots.empty())
        return blinks;
    std::vector<std::size_t> numbers(spots.size(), SIZE_MAX);
    for (std::size_t& blink : blinks.ofSpot) {
        if (numbers[blink] == SIZE_MAX) {
            numbers[blink] = blinks.lengths.size();
            blinks.lengths.push_back(0);
        }
        blink = numbers[blink];
        ++blinks.lengths[blink];
    }
    const auto [first, last] = std::ranges::minmax(spots, {}, &SpotPlace::frame);
    const auto typical = static_cast<std::int64_t>(median(Numbers(blinks.lengths.begin(), blinks.lengths.end())));
    blinks.longestOfMolecule = std::min(20 * typical + 20, std::max<std::int64_t>((last.frame - first.frame) / 2, 40));
    return blinks;
}

std::vector<SpotPlace> mergedPlaces(std::span<const SpotPlace> spots, const Blinks& blinks)
{
    std::vector<SpotPlace> merged(blinks.lengths.size()); // at first with sums of frames, weighted places and weights
    for (std::size_t i = 0; i < spots.size(); ++i) {
        SpotPlace& blink = merged[blinks.ofSpot[i]];
        blink.frame += spots[i].frame;
        for (std::size_t axis = 0; axis < blink.place.size() && spots[i].variance[axis] > 0; ++axis) {
            blink.place[axis] += spots[i].place[axis] / spots[i].variance[axis];
            blink.variance[axis] += 1 / spots[i].variance[axis];
        }
    }
    for (std::size_t i = 0; i < merged.size(); ++i) {
        merged[i].frame /= blinks.lengths[i];
        for (std::size_t axis = 0; axis < merged[i].place.size() && merged[i].variance[axis] > 0; ++axis) {
            merged[i].variance[axis] = 1 / merged[i].variance[axis];
            merged[i].place[axis] *= merged[i].variance[axis];
        }
    }
    return merged;
}

Table linkedTable(const TableRows& spots, int axes, int maxGap)
{
    const std::vector<SpotPlace> places = placesOf(spots, axes);
    const Blinks blinks = blinksOf(places, maxGap);
    const std::vector<SpotPlace> merged = mergedPlaces(places, blinks);
    const BlinkSums sums(spots, blinks);
    Table table;
    for (const Column& column : spots.table().columns) {
        Column& linked = table.columns.emplace_back(Column{column.name, column.unit, sums.merged(column)});
        for (int axis = 0; axis < axes; ++axis) {
            if (column.name != placeColumns[axis] && column.name != errorColumns[axis])
                continue;
            auto& values = std::get<Numbers>(linked.values);
            for (std::size_t i = 0; i < values.size(); ++i) {
                if (!std::isnan(values[i]))
                    values[i] =
                        column.name == placeColumns[axis] ? merged[i].place[axis] : std::sqrt(merged[i].variance[axis]);
            }
        }
    }
    table.columns.push_back({"frames", "", blinks.lengths});
    return table;
}

} // namespace warpfit::localize

#include "core/analyses/localize/postprocess/drift_segments.h"

#include "core/engine/progress.h"
#include "core/math/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

// The first, rough estimate of the drift, by cross-correlating segments of the movie as lists of points. The
// displacements from a segment's spots to all spots that are already aligned are counted in an 81 × 81 histogram,
// centred on the previous segment's shift and smoothed with [½ 1 ½] along both axes. Pairs from the same structure form
// a peak, and their mean displacement, z included, gives the shift. The peak is accepted if
//   peak − mean ≥ 1.25·(rival − mean) + 2·√(rival + 1),
// where the mean is over all bins and the rival is the highest bin more than 8 bins away. The last term allows for
// counting noise. If there is no such peak, a search with five times larger bins supplies a new centre. The alignment
// succeeds if it places three quarters of the spots.
//
// Fast drift smears a segment, so the sample is first taken to move evenly from where it last was. Each displacement
// is then scaled to the segment's mean frame. If that gives no peak, the sample is taken to have jumped. All these
// numbers are tuning choices, as are the limits on the numbers of spots and pairs, which bound the running time.

namespace warpfit::localize {
namespace {

/// A 2-D histogram of the displacements between pairs of spots, relative to the expected shift.
class Displacements {
public:
    static constexpr int reach = 40; ///< in bins
    static constexpr int side = 2 * reach + 1;

    explicit Displacements(double binNm) : m_binNm(binNm) {}

    void add(const Shift& displacement, double weight)
    {
        const auto x = std::lrint(displacement[0] / m_binNm) + reach;
        const auto y = std::lrint(displacement[1] / m_binNm) + reach;
        if (x < 0 || y < 0 || x >= side || y >= side)
            return;
        Bin& bin = m_bins[y * side + x];
        bin.weight += weight;
        for (std::size_t axis = 0; axis < bin.sum.size(); ++axis)
            bin.sum[axis] += weight * displacement[axis];
    }

    /// The mean displacement at the highest peak, or nothing if that does not stand clear of the other peaks.
    [[nodiscard]] std::optional<Shift> peak() const
    {
        std::vector<double> heights(m_bins.size());
        for (int y = 1; y + 1 < side; ++y) {
            for (int x = 1; x + 1 < side; ++x)
                heights[y * side + x] = around(y * side + x).weight;
        }
        const auto best = static_cast<int>(std::ranges::max_element(heights) - heights.begin());
        const double floor = std::accumulate(heights.begin(), heights.end(), 0.0) / ((side - 2) * (side - 2));
        double rival = floor;
        for (int bin = 0; bin < side * side; ++bin) {
            if (std::hypot(bin % side - best % side, bin / side - best / side) > 8)
                rival = std::max(rival, heights[bin]);
        }
        if (heights[best] - floor < 1.25 * (rival - floor) + 2 * std::sqrt(rival + 1))
            return std::nullopt;
        const Bin top = around(best);
        return Shift{top.sum[0] / top.weight, top.sum[1] / top.weight, top.sum[2] / top.weight};
    }

private:
    struct Bin {
        double weight = 0;
        Shift sum{};
    };

    /// The weighted sum of a bin and its eight neighbours.
    [[nodiscard]] Bin around(int centre) const
    {
        constexpr std::array<double, 3> shares{0.5, 1, 0.5};
        Bin total;
        for (int i = 0; i < 9; ++i) {
            const Bin& bin = m_bins[centre + (i / 3 - 1) * side + i % 3 - 1];
            const double share = shares[i / 3] * shares[i % 3];
            total.weight += share * bin.weight;
            for (std::size_t axis = 0; axis < bin.sum.size(); ++axis)
                total.sum[axis] += share * bin.sum[axis];
        }
        return total;
    }

    double m_binNm;
    std::vector<Bin> m_bins = std::vector<Bin>(std::size_t{side} * side);
};

/// How the sample got to a segment's shift.
struct Approach {
    const Segment* from = nullptr; ///< it moved evenly from this segment; with none, it jumped
    Shift start{};

    /// How much of the way it had come at a spot's frame.
    [[nodiscard]] double shareAt(const SpotPlace& spot, const Segment& to) const
    {
        return from ? std::clamp((static_cast<double>(spot.frame) - from->meanFrame) / (to.meanFrame - from->meanFrame),
                                 0.3, 2.0)
                    : 1;
    }

    [[nodiscard]] Shift corrected(const SpotPlace& spot, const Segment& to, const Shift& shift) const
    {
        const double share = shareAt(spot, to);
        Shift place = spot.place;
        for (std::size_t axis = 0; axis < place.size(); ++axis)
            place[axis] -= start[axis] + share * (shift[axis] - start[axis]);
        return place;
    }
};

/// The segments that are aligned so far, to be searched in bins of one size.
class Aligned {
public:
    explicit Aligned(double binNm) : m_binNm(binNm), m_grid(Displacements::reach * binNm) {}

    void add(const Segment& segment, const Approach& approach, const Shift& shift)
    {
        for (std::size_t i = 0; i < segment.spots.size(); i += strideOf(segment, 20'000)) {
            const Shift place = approach.corrected(segment.spots[i], segment, shift);
            m_grid.add(place, place);
        }
    }

    [[nodiscard]] std::optional<Shift> shiftOf(const Segment& segment, const Approach& approach,
                                               const Shift& guess) const
    {
        Displacements pairs(m_binNm);
        constexpr std::size_t maxPairs = 1'000'000;
        const std::size_t stride = strideOf(segment, 5'000);
        const std::size_t maxInCell = 1 + maxPairs / 9 / divideUp(segment.spots.size(), stride);
        for (std::size_t i = 0; i < segment.spots.size(); i += stride) {
            const Shift place = approach.corrected(segment.spots[i], segment, guess);
            const double scale = 1 / approach.shareAt(segment.spots[i], segment);
            m_grid.forEachNear(place, maxInCell, i / stride, [&](const Shift& other, double weight) {
                const auto [x, y, z] = difference(place, other);
                pairs.add({scale * x, scale * y, scale * z}, weight);
            });
        }
        const std::optional<Shift> peak = pairs.peak();
        return peak ? std::optional(difference(guess, difference({}, *peak))) : std::nullopt;
    }

private:
    static std::size_t strideOf(const Segment& segment, std::size_t most) { return 1 + segment.spots.size() / most; }

    double m_binNm;
    NeighbourGrid<Shift> m_grid;
};

} // namespace

std::vector<Segment> segmentsOf(std::span<const SpotPlace> spots, std::size_t size)
{
    const auto length = static_cast<double>(spots.back().frame - spots.front().frame + 1);
    const double darkSpell = std::max(length * static_cast<double>(size) / static_cast<double>(spots.size()), 4.0);
    std::vector<Segment> segments;
    std::size_t first = 0;
    double frameSum = 0;
    for (std::size_t end = 1; end <= spots.size(); ++end) {
        frameSum += static_cast<double>(spots[end - 1].frame);
        const double gap = end < spots.size() ? static_cast<double>(spots[end].frame - spots[end - 1].frame) : HUGE_VAL;
        if (gap > darkSpell || (gap > 0 && end - first >= size && spots.size() - end >= size / 2)) {
            segments.push_back({spots.subspan(first, end - first), frameSum / static_cast<double>(end - first)});
            first = end;
            frameSum = 0;
        }
    }
    return segments;
}

std::optional<DriftCurve> alignSegments(const std::vector<Segment>& segments, double blurNm,
                                        const std::stop_token& stop)
{
    // A wider search finds a sample again that has jumped, or drifted far in the dark.
    std::array searches{Aligned(blurNm), Aligned(5 * blurNm)};
    std::vector<std::optional<Shift>> shifts(segments.size());
    std::size_t alignedSpots = 0;
    const auto place = [&](std::size_t segment, const Approach& approach, const Shift& shift) {
        shifts[segment] = shift;
        alignedSpots += segments[segment].spots.size();
        for (Aligned& search : searches)
            search.add(segments[segment], approach, shift);
    };
    // A movie's ends are its least typical parts, so this works outward from the middle.
    const SpotPlace* const first = segments.front().spots.data();
    const auto allSpots = static_cast<std::size_t>(&segments.back().spots.back() + 1 - first);
    const auto middle = static_cast<std::size_t>(
        std::ranges::find_if(segments, [&](const Segment& one) { return &one.spots.back() >= first + allSpots / 2; }) -
        segments.begin());
    const auto tryToPlace = [&](std::size_t i, std::size_t last) {
        const Shift guess = shifts[last].value_or(Shift{});
        for (const bool isFar : {false, true}) {
            for (const Approach& approach : {Approach{&segments[last], guess}, Approach{}}) {
                const std::optional<Shift> roughly = isFar ? searches[1].shiftOf(segments[i], approach, guess) : guess;
                if (const auto found = roughly ? searches[0].shiftOf(segments[i], approach, *roughly) : std::nullopt) {
                    place(i, approach, *found);
                    return;
                }
            }
        }
    };
    place(middle, {}, {});
    for (const int step : {1, -1, 1}) { // the third sweep retries segments that had too few matches
        for (std::size_t last = middle, i = middle + step; i < segments.size(); i += step) {
            throwIfStopped(stop);
            if (!shifts[i])
                tryToPlace(i, last);
            last = shifts[i] ? i : last;
        }
    }
    DriftCurve curve;
    for (std::size_t i = 0; i < segments.size(); ++i) {
        if (const std::optional<Shift>& shift = shifts[i]) {
            curve.frames.push_back(segments[i].meanFrame);
            curve.shifts.push_back(*shift);
        }
    }
    return curve.frames.size() > 1 && 4 * alignedSpots >= 3 * allSpots ? std::optional(curve) : std::nullopt;
}

} // namespace warpfit::localize

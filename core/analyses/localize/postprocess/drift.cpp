#include "core/analyses/localize/postprocess/drift.h"

#include "core/analyses/localize/postprocess/drift_segments.h"
#include "core/engine/pipeline.h"
#include "core/math/lanes.h"
#include "core/math/statistics.h"
#include <algorithm>
#include <cmath>

// Estimates drift without fiducial markers. drift_segments.cpp gives a rough curve, which this file refines by
// maximising the likelihood of each corrected spot under a kernel density of the spots in all other segments:
//   pᵢ = 0.01 + Σⱼ cᵢⱼ·exp(−½·Σ Δ²/V),   V = the two spots' variances + a blur,
// where Δ is the pair's separation, the inner sum is over the axes, and cᵢⱼ is the typical pair's V over this pair's,
// along x. The constant 0.01 is about exp(−3²/2), and lets a spot have no match. At each knot of the curve, the
// gradient and curvature of Σ ln pᵢ give a Newton step and its variance. The Kalman smoother of drift_curve.cpp
// combines the knots. This is done eight times, while the blur falls from 16 to 0.5 times the median variance.
//
// That schedule and these limits are tuning choices: segments of at least 250 spots, about 200 at most; knots of at
// least 40 spots, about 3,000 at most; pairs with Σ Δ²/V up to 20; about 32 neighbours per grid cell; a curvature of at
// least 0.1 of its value for certain matches; and about 400,000 spots, sampled in patches of 1 µm.

namespace warpfit::localize {
namespace {

/// A spot, corrected by the current drift curve.
struct Corrected {
    Shift place;
    Shift variance;
    std::size_t segment;
};

/// Derivatives of the log density ln p with respect to the drift, for each axis, summed over some spots.
struct Pull {
    Shift slope{};        ///< the gradient
    Shift slopeSquares{}; ///< the sum of the spots' squared gradients
    Shift curvature{};    ///< minus the second derivative
    Shift weight{};       ///< the curvature if every neighbour were certainly the same molecule

    void add(const Pull& other)
    {
        for (std::size_t axis = 0; axis < slope.size(); ++axis) {
            slope[axis] += other.slope[axis];
            slopeSquares[axis] += other.slopeSquares[axis];
            curvature[axis] += other.curvature[axis];
            weight[axis] += other.weight[axis];
        }
    }
};

/// Improves a curve by Newton's method, with each spot matched against the spots of all other segments.
class Refinement {
public:
    Refinement(std::span<const DriftSpot> spots, std::size_t segmentSize, int axes, const Shift& typicalVariance)
        : m_spots(spots), m_segments(segmentsOf(spots, segmentSize)),
          m_knots(segmentsOf(spots, std::max<std::size_t>(40, spots.size() / 3000))), m_axes(axes),
          m_typicalVariance(typicalVariance)
    {
    }

    /// Takes one Newton step. Each pair's variance is increased by `widening` times the typical variance, so that a
    /// rough curve still finds matches.
    [[nodiscard]] DriftCurve improved(const DriftCurve& curve, double widening, int threads,
                                      const std::stop_token& stop) const
    {
        const Shift blur{widening * m_typicalVariance[0], widening * m_typicalVariance[1],
                         widening * m_typicalVariance[2]};
        NeighbourGrid<Corrected> grid(3 * std::sqrt(3 * m_typicalVariance[0] + blur[0]));
        std::vector<Corrected> corrected;
        corrected.reserve(m_spots.size());
        for (std::size_t segment = 0; segment < m_segments.size(); ++segment) {
            for (const DriftSpot& spot : m_segments[segment].spots) {
                corrected.push_back(
                    {difference(spot.place, curve.at(static_cast<double>(spot.frame))), spot.variance, segment});
                grid.add(corrected.back().place, corrected.back());
            }
        }
        std::vector<Pull> pulls(m_knots.size());
        parallelFor(std::ssize(m_knots), threads, [&](std::int64_t knot) {
            throwIfStopped(stop);
            for (const DriftSpot& spot : m_knots[knot].spots) {
                const auto number = static_cast<std::size_t>(&spot - m_spots.data());
                pulls[knot].add(pullOn(corrected[number], number, grid, blur));
            }
        });
        return curveFrom(curve, pulls);
    }

private:
    [[nodiscard]] Pull pullOn(const Corrected& spot, std::size_t number, const NeighbourGrid<Corrected>& grid,
                              const Shift& blur) const
    {
        double density = 0.01; // as from a neighbour three standard deviations off: a spot may have no match
        Pull sums;
        grid.forEachNear(spot.place, 32, number, [&](const Corrected& other, double standsFor) {
            Shift precision{};
            Shift slope{};
            double distance2 = 0;
            for (int axis = 0; axis < m_axes; ++axis) {
                precision[axis] = 1 / (spot.variance[axis] + other.variance[axis] + blur[axis]);
                slope[axis] = (spot.place[axis] - other.place[axis]) * precision[axis];
                distance2 += (spot.place[axis] - other.place[axis]) * slope[axis];
            }
            if (other.segment == spot.segment || distance2 > 20)
                return;
            const double share =
                standsFor * std::exp(-0.5 * distance2) * precision[0] * (2 * m_typicalVariance[0] + blur[0]);
            density += share;
            for (int axis = 0; axis < m_axes; ++axis) {
                sums.slope[axis] += share * slope[axis];
                sums.slopeSquares[axis] += share * square(slope[axis]);
                sums.weight[axis] += share * precision[axis];
            }
        });
        Pull pull;
        for (int axis = 0; axis < m_axes; ++axis) {
            pull.slope[axis] = sums.slope[axis] / density;
            pull.slopeSquares[axis] = square(pull.slope[axis]);
            pull.weight[axis] = sums.weight[axis] / density;
            pull.curvature[axis] = pull.weight[axis] - sums.slopeSquares[axis] / density + pull.slopeSquares[axis];
        }
        return pull;
    }

    /// Applies each knot's Newton step, and smooths the result. A knot has too few spots to estimate its own curvature
    /// or gradient variance, so both are pooled over all knots and scaled by the knot's weight.
    [[nodiscard]] DriftCurve curveFrom(const DriftCurve& last, const std::vector<Pull>& pulls) const
    {
        Pull whole;
        for (const Pull& pull : pulls)
            whole.add(pull);
        // Extra knots at the first and last spots let the smoother extrapolate the drift to the movie's ends.
        DriftCurve next{{static_cast<double>(m_spots.front().frame) - 0.5}};
        for (const Segment& knot : m_knots)
            next.frames.push_back(knot.meanFrame);
        next.frames.push_back(static_cast<double>(m_spots.back().frame) + 0.5);
        next.shifts.resize(next.frames.size());
        // The step is shortened, because the other segments move the opposite way at the same time.
        const double others = 1 - 1 / static_cast<double>(m_segments.size());
        for (int axis = 0; axis < m_axes; ++axis) {
            const double stiffness = std::max(whole.curvature[axis] / whole.weight[axis], 0.1);
            const double scatter = whole.slopeSquares[axis] / whole.weight[axis];
            std::vector<Reading> readings;
            readings.reserve(next.frames.size());
            for (const double frame : next.frames)
                readings.push_back({frame, last.at(frame)[axis], HUGE_VAL});
            for (std::size_t knot = 0; knot < pulls.size(); ++knot) {
                if (const double weight = pulls[knot].weight[axis]; weight > 0) {
                    readings[knot + 1].value += others * pulls[knot].slope[axis] / (stiffness * weight);
                    readings[knot + 1].variance = std::max(scatter / (square(stiffness) * weight), 1e-6);
                }
            }
            const std::vector<double> course = smoothedCourse(readings);
            for (std::size_t knot = 0; knot < course.size(); ++knot)
                next.shifts[knot][axis] = course[knot];
        }
        return next;
    }

    std::span<const DriftSpot> m_spots;
    std::vector<Segment> m_segments;
    std::vector<Segment> m_knots;
    int m_axes;
    Shift m_typicalVariance;
};

Shift typicalVarianceOf(const std::vector<DriftSpot>& spots)
{
    Shift typical{};
    std::vector<double> values(spots.size());
    for (std::size_t axis = 0; axis < typical.size(); ++axis) {
        std::ranges::transform(spots, values.begin(), [axis](const DriftSpot& spot) { return spot.variance[axis]; });
        typical[axis] = median(values);
    }
    return typical;
}

/// Keeps about `most` spots. It keeps or drops whole patches of the sample, so that a spot does not lose its matches.
void thinOut(std::vector<DriftSpot>& spots, const DriftCurve& curve, std::size_t most)
{
    const std::uint64_t oneIn = divideUp(spots.size(), most);
    const auto isSpare = [&](const DriftSpot& spot) {
        constexpr double patchNm = 1000;
        const Shift place = difference(spot.place, curve.at(static_cast<double>(spot.frame)));
        const auto patch =
            static_cast<std::uint64_t>(std::llrint(place[0] / patchNm) * 65'521 + std::llrint(place[1] / patchNm));
        return (patch * 0x9e3779b97f4a7c15U >> 32U) % oneIn != 0;
    };
    if (spots.size() - std::ranges::count_if(spots, isSpare) >= most / 8) // unless too few would be left
        std::erase_if(spots, isSpare);
}

} // namespace

std::optional<DriftCurve> estimateDrift(std::vector<DriftSpot> spots, int axes, int threads,
                                        const std::stop_token& stop)
{
    if (spots.size() < minSpotsForDrift)
        return std::nullopt;
    std::ranges::stable_sort(spots, {}, &DriftSpot::frame);
    const Shift typical = typicalVarianceOf(spots);
    const double blurNm = std::max(std::sqrt(2 * typical[0]), 10.0);
    constexpr std::size_t maxSegments = 200;
    std::optional<DriftCurve> curve;
    std::size_t segments = 0;
    // A sparse sample needs longer segments before they share enough of it.
    for (std::size_t size = std::max<std::size_t>(250, spots.size() / maxSegments); !curve && 3 * size <= spots.size();
         size *= 2) {
        segments = spots.size() / size;
        curve = alignSegments(segmentsOf(spots, size), blurNm, stop);
    }
    if (!curve)
        return std::nullopt;
    thinOut(spots, *curve, 400'000);
    const Refinement refinement(spots, spots.size() / segments, axes, typical);
    for (const double widening : {16.0, 8.0, 4.0, 2.0, 1.0, 0.5, 0.5, 0.5})
        curve = refinement.improved(*curve, widening, threads, stop);
    return curve;
}

} // namespace warpfit::localize

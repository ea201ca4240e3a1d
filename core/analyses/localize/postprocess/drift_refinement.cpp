#include "core/analyses/localize/postprocess/drift_refinement.h"

#include "core/engine/pipeline.h"
#include "core/engine/progress.h"
#include "core/math/lanes.h"
#include "core/math/statistics.h"

#include <algorithm>

// Maximises the likelihood of each corrected blink under a kernel density of the blinks of other times:
//   pᵢ = 0.01 + Σⱼ cᵢⱼ·exp(−½·Σ Δ²/V),   V = the two blinks' variances + a blur,
// where Δ is the pair's separation, the inner sum is over the axes, and cᵢⱼ is the typical pair's V over this pair's,
// along x. The constant 0.01 is about exp(−3²/2), and lets a blink have no match. At each knot of the curve, the
// gradient and curvature of Σ ln pᵢ give a Newton step and its variance. The Kalman smoother of drift_curve.cpp
// combines the knots.
//
// Where blinks are too few for a molecule to be seen twice, a blink is still likely to lie on the same filament as
// another. A stretched kernel then counts the part of Δ along the other's principal axis a third as much. That axis is
// from the second moments of the other's own neighbours. Its constant is 0.3, since chance matches are more common.
//
// These limits are tuning choices: matches at least 0.25% of the movie and 10 frames apart; knots of at least 40
// blinks, about 3,000 at most; pairs with Σ Δ²/V up to 20; up to 24 neighbours per grid cell; and a curvature of at
// least 0.1 of its value for certain matches.

namespace warpfit::localize {
namespace {

constexpr double apartShare = 0.0025;

Shift typicalVarianceOf(std::span<const SpotPlace> spots)
{
    Shift typical{};
    std::vector<double> values(spots.size());
    for (std::size_t axis = 0; axis < typical.size(); ++axis) {
        std::ranges::transform(spots, values.begin(), [axis](const SpotPlace& spot) { return spot.variance[axis]; });
        typical[axis] = median(values);
    }
    return typical;
}

SpotPlace lessDrift(SpotPlace spot, const DriftCurve& curve)
{
    spot.place = difference(spot.place, curve.at(static_cast<double>(spot.frame)));
    return spot;
}

} // namespace

/// Derivatives of the log density ln p with respect to the drift, for each axis, summed over some spots.
struct DriftRefinement::Pull {
    Shift slope{};         ///< the gradient
    Shift slopeSquares{};  ///< the sum of the spots' squared gradients
    Shift curvature{};     ///< minus the second derivative
    Shift weight{};        ///< the curvature if every neighbour were certainly the same molecule
    double logDensity = 0; ///< of one blink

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

class DriftRefinement::Matcher {
    /// A blink, corrected by the current drift curve.
    struct Corrected {
        SpotPlace spot;
        std::array<double, 2> along{}; ///< a unit vector if the kernel is stretched
    };

public:
    Matcher(const DriftRefinement& owner, const DriftCurve& curve, const MatchKernel& kernel)
        : m_axes(owner.m_axes), m_kernel(kernel), m_pairVariance(2 * owner.m_typicalVariance[0] + kernel.blur[0]),
          m_apart(std::max(apartShare * static_cast<double>(owner.m_blinks.back().frame - owner.m_blinks.front().frame),
                           10.0)),
          m_inCell(kernel.isStretched ? std::clamp<std::size_t>(100'000 / owner.m_blinks.size(), 4, 24) : 24),
          m_grid((kernel.isStretched ? 6 : 3.3) * std::sqrt(m_pairVariance))
    {
        std::vector<Corrected> corrected;
        corrected.reserve(owner.m_blinks.size());
        for (const SpotPlace& blink : owner.m_blinks)
            corrected.push_back({lessDrift(blink, curve)});
        m_grid.assign(corrected, [](const Corrected& one) { return one.spot.place; });
        if (!kernel.isStretched)
            return;
        forEachChunk(corrected.size(), owner,
                     [&](std::size_t i) { corrected[i].along = principalAxisAt(corrected[i].spot, i); });
        m_grid.assign(corrected, [](const Corrected& one) { return one.spot.place; });
    }

    template <class Body>
    static void forEachChunk(std::size_t count, const DriftRefinement& owner, const Body& body)
    {
        constexpr std::size_t chunk = 512;
        parallelFor(static_cast<std::int64_t>(divideUp(count, chunk)), owner.m_threads, [&](std::size_t part) {
            throwIfStopped(owner.m_stop);
            for (std::size_t i = part * chunk; i < std::min(count, (part + 1) * chunk); ++i)
                body(i);
        });
    }

    /// `spot` is corrected, and `salt` chooses among crowded neighbours.
    [[nodiscard]] Pull pullOn(const SpotPlace& spot, std::size_t salt) const
    {
        constexpr double shrink = 8.0 / 9;
        double density = m_kernel.isStretched ? 0.3 : 0.01;
        Pull sums;
        forEachOther(spot, salt, [&](const Corrected& other, double standsFor) {
            const Shift offset = difference(spot.place, other.spot.place);
            const double lengthwise = shrink * (offset[0] * other.along[0] + offset[1] * other.along[1]);
            Shift precision{};
            Shift slope{};
            double distance2 = 0;
            for (int axis = 0; axis < m_axes; ++axis) {
                precision[axis] = 1 / (spot.variance[axis] + other.spot.variance[axis] + m_kernel.blur[axis]);
                slope[axis] = (offset[axis] - (axis < 2 ? lengthwise * other.along[axis] : 0)) * precision[axis];
                distance2 += offset[axis] * slope[axis];
            }
            if (distance2 > 20)
                return;
            const double share = standsFor * std::exp(-0.5 * distance2) * precision[0] * m_pairVariance;
            density += share;
            for (int axis = 0; axis < m_axes; ++axis) {
                sums.slope[axis] += share * slope[axis];
                sums.slopeSquares[axis] += share * square(slope[axis]);
                sums.weight[axis] += share * precision[axis] * (axis < 2 ? 1 - shrink * square(other.along[axis]) : 1);
            }
        });
        Pull pull{.logDensity = std::log(density)};
        for (int axis = 0; axis < m_axes; ++axis) {
            pull.slope[axis] = sums.slope[axis] / density;
            pull.slopeSquares[axis] = square(pull.slope[axis]);
            pull.weight[axis] = sums.weight[axis] / density;
            pull.curvature[axis] = pull.weight[axis] - sums.slopeSquares[axis] / density + pull.slopeSquares[axis];
        }
        return pull;
    }

private:
    template <class Visit>
    void forEachOther(const SpotPlace& spot, std::size_t salt, const Visit& visit) const
    {
        m_grid.forEachNear(spot.place, m_inCell, salt, [&](const Corrected& other, double standsFor) {
            if (static_cast<double>(std::abs(other.spot.frame - spot.frame)) > m_apart)
                visit(other, standsFor);
        });
    }

    [[nodiscard]] std::array<double, 2> principalAxisAt(const SpotPlace& spot, std::size_t salt) const
    {
        std::array<double, 2> moments{};
        forEachOther(spot, salt, [&](const Corrected& other, double standsFor) {
            const auto [x, y, z] = difference(spot.place, other.spot.place);
            const double weight = standsFor * square(std::max(1 - (x * x + y * y) / (49 * m_pairVariance), 0.0));
            moments = {moments[0] + weight * (x * x - y * y), moments[1] + weight * 2 * x * y};
        });
        const double angle = std::atan2(moments[1], moments[0]) / 2;
        return {std::cos(angle), std::sin(angle)};
    }

    int m_axes;
    MatchKernel m_kernel;
    double m_pairVariance; ///< along x, of a typical pair
    double m_apart;        ///< in frames
    std::size_t m_inCell;  ///< about how many of a cell's blinks are looked at
    NeighbourGrid<Corrected> m_grid;
};

DriftRefinement::DriftRefinement(std::span<const SpotPlace> blinks, int axes, int threads, std::stop_token stop)
    : m_blinks(blinks), m_knots(segmentsOf(blinks, std::max<std::size_t>(40, blinks.size() / 3000))), m_axes(axes),
      m_threads(threads), m_stop(std::move(stop)), m_typicalVariance(typicalVarianceOf(blinks))
{
}

DriftCurve DriftRefinement::improved(const DriftCurve& curve, const MatchKernel& kernel) const
{
    const Matcher matcher(*this, curve, kernel);
    std::vector<Pull> pulls(m_knots.size());
    parallelFor(std::ssize(m_knots), m_threads, [&](std::int64_t knot) {
        throwIfStopped(m_stop);
        for (const SpotPlace& blink : m_knots[knot].spots)
            pulls[knot].add(matcher.pullOn(lessDrift(blink, curve), &blink - m_blinks.data()));
    });
    return curveFrom(curve, pulls);
}

Numbers DriftRefinement::logDensities(std::span<const SpotPlace> others, const DriftCurve& curve,
                                      const MatchKernel& kernel) const
{
    const Matcher matcher(*this, curve, kernel);
    Numbers densities(others.size());
    Matcher::forEachChunk(others.size(), *this, [&](std::size_t i) {
        densities[i] = matcher.pullOn(lessDrift(others[i], curve), i).logDensity;
    });
    return densities;
}

/// Applies each knot's Newton step, and smooths the result. A knot has too few spots to estimate its own curvature
/// or gradient variance, so both are pooled over all knots and scaled by the knot's weight.
DriftCurve DriftRefinement::curveFrom(const DriftCurve& last, const std::vector<Pull>& pulls) const
{
    Pull whole;
    for (const Pull& pull : pulls)
        whole.add(pull);
    // Extra knots at the first and last spots let the smoother extrapolate the drift to the movie's ends.
    DriftCurve next{{static_cast<double>(m_blinks.front().frame) - 0.5}};
    for (const Segment& knot : m_knots)
        next.frames.push_back(knot.meanFrame);
    next.frames.push_back(static_cast<double>(m_blinks.back().frame) + 0.5);
    next.shifts.resize(next.frames.size());
    // The step is shortened, because the other blinks move the opposite way at the same time.
    for (int axis = 0; axis < m_axes; ++axis) {
        const double stiffness = std::max(whole.curvature[axis] / whole.weight[axis], 0.1);
        const double scatter = whole.slopeSquares[axis] / whole.weight[axis];
        std::vector<Reading> readings;
        readings.reserve(next.frames.size());
        for (const double frame : next.frames)
            readings.push_back({frame, last.at(frame)[axis], HUGE_VAL});
        for (std::size_t knot = 0; knot < pulls.size(); ++knot) {
            if (const double weight = pulls[knot].weight[axis]; weight > 0) {
                readings[knot + 1].value += (1 - 2 * apartShare) * pulls[knot].slope[axis] / (stiffness * weight);
                readings[knot + 1].variance = std::max(scatter / (square(stiffness) * weight), 1e-6);
            }
        }
        const std::vector<double> course = smoothedCourse(readings);
        for (std::size_t knot = 0; knot < course.size(); ++knot)
            next.shifts[knot][axis] = course[knot];
    }
    return next;
}

} // namespace warpfit::localize

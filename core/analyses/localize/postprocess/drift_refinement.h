#pragma once

#include "core/analyses/localize/postprocess/drift_segments.h"

namespace warpfit::localize {

/// How near two blinks must be to count as the same structure.
struct MatchKernel {
    Shift blur{};             ///< a variance that is added to the pair's own
    bool isStretched = false; ///< to three times the length, along the structure that the other blink lies on
};

/// Improves a drift curve by Newton's method, with each blink matched against those of other times.
class DriftRefinement {
public:
    /// The blinks are in order of their frames, and must outlive this.
    DriftRefinement(std::span<const SpotPlace> blinks, int axes, int threads, std::stop_token stop);

    /// The median of the blinks' variances.
    [[nodiscard]] const Shift& typicalVariance() const { return m_typicalVariance; }

    /// Takes one step.
    [[nodiscard]] DriftCurve improved(const DriftCurve& curve, const MatchKernel& kernel) const;

    /// For each of `others`, the logarithm of the density of these blinks around it, with all corrected by `curve`.
    [[nodiscard]] Numbers logDensities(std::span<const SpotPlace> others, const DriftCurve& curve,
                                       const MatchKernel& kernel) const;

private:
    struct Pull;
    class Matcher;

    [[nodiscard]] DriftCurve curveFrom(const DriftCurve& last, const std::vector<Pull>& pulls) const;

    std::span<const SpotPlace> m_blinks;
    std::vector<Segment> m_knots;
    int m_axes;
    int m_threads;
    std::stop_token m_stop;
    Shift m_typicalVariance;
};

} // namespace warpfit::localize

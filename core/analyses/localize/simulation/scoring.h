#pragma once

#include "core/analyses/localize/simulation/simulator.h"

namespace warpfit::localize {

/// How well found spots match the truth, as in the localization challenges (Sage et al. 2015).
class MatchScore {
public:
    /// Pairs one frame's spots that lie within 2.5 pixels, the nearest first. Those within 4 pixels of an edge do not
    /// count.
    void add(std::span<const TrueSpot> truth, std::span<const TrueSpot> found, const ImageShape& frame);

    /// In percent.
    [[nodiscard]] double jaccard() const { return 100 * m_matched / (m_spots - m_matched); }
    /// The lateral error, in pixels.
    [[nodiscard]] double rmse() const { return std::sqrt(m_squares / m_matched); }

private:
    double m_spots = 0;
    double m_matched = 0;
    double m_squares = 0;
};

} // namespace warpfit::localize

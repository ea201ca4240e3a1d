#pragma once

#include "core/io/data/table.h"

namespace warpfit::xpcs {

/// The one-time correlation of a two-time map, indexed by the lag in frames.
struct LagMeans {
    Numbers counts; ///< of the fitted points
    Numbers means;  ///< NaN where there are none
    Numbers errors; ///< NaN where there are fewer than eight

    /// The mean at the shortest lag that has one.
    [[nodiscard]] double first() const;
};

/// Averages a map's points by lag. A lag's error is the sample SD of the means of eight consecutive pieces of its
/// points, over √8. Where the pieces cannot be equal, the first ones have a point more.
class LagAverager {
public:
    /// `counts` says how many points each lag is expected to have.
    explicit LagAverager(Numbers counts);

    /// Takes `values[lag]` for the lags from `first` to before `end`. NaN is no point.
    void addRow(const double* values, int first, int end);
    /// Its errors are right only if its counts are those that were expected.
    [[nodiscard]] LagMeans finish() &&;

private:
    static constexpr int pieces = 8;

    [[nodiscard]] double endOfPiece(std::size_t lag, std::size_t piece) const;

    Numbers m_expected;
    Numbers m_counts;
    Numbers m_sums;
    Numbers m_nextEnds;                 ///< the count at which each lag's current piece ends
    std::vector<std::uint8_t> m_pieces; ///< how many of each lag's have ended
    Numbers m_sumsAtEnds;               ///< by lag and piece
};

} // namespace warpfit::xpcs

#pragma once

#include "core/io/charts/chart.h"
#include "core/signal/signals.h"

#include <stop_token>

namespace warpfit::dsp {

/// A curve that is read a part at a time.
struct Trace {
    using Reader = std::function<Numbers(IndexRange)>;

    std::int64_t count = 0;
    Reader x;
    Reader y;
    Reader sd; ///< empty if the curve has no standard deviations

    [[nodiscard]] static Trace of(const Signals& series, std::size_t curve);
};

/// Draws any part of a curve of any length at once, with every spike. Several threads may use it.
class Envelope {
public:
    /// Reads the whole curve, for the extremes of each run of its points.
    Envelope(Trace trace, const std::stop_token& stop);

    /// The points with x between `low` and `high`. If there are many, each run of them is reduced to its extremes.
    /// Otherwise they get a band of ± one standard deviation, if the curve has any.
    [[nodiscard]] Series between(double low, double high) const;
    [[nodiscard]] const Series& whole() const { return m_whole; }

private:
    /// The least and the greatest point of a run, in their order.
    struct Run {
        Extent x;
        std::array<double, 2> first{};
        std::array<double, 2> second{};
    };

    [[nodiscard]] static Run runOf(std::span<const double> x, std::span<const double> y);

    Trace m_trace;
    Extent m_steps; ///< the smallest and largest step in x
    std::vector<Run> m_runs;
    Series m_whole;
};

} // namespace warpfit::dsp

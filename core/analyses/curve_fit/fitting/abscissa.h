#pragma once

#include "core/analyses/curve_fit/model/prepared_columns.h"

namespace warpfit::curve_fit {

/// What follows from a curve's x alone. Curves with the same x share it.
struct Abscissa {
    explicit Abscissa(const CurvePart& part);

    /// The points in the order of their channel and their x. It is empty if that is the order that they have.
    std::vector<std::size_t> order;
    /// In that order, where each run of equal x ends. It is empty unless half of the points have a replicate.
    std::vector<std::size_t> replicateEnds;

    [[nodiscard]] std::size_t pointAt(std::size_t rank) const { return order.empty() ? rank : order[rank]; }
};

/// How the different values of one variable lie.
struct Spacing {
    explicit Spacing(std::span<const double> values);

    double span = 1;
    double largest = 1; ///< of their sizes
    double leastGap = 1;
    double usualGap = 1; ///< the median
};

} // namespace warpfit::curve_fit

#pragma once

// Variable projection: from a pass's sums to the best contrasts and offsets, and the system that is left for the rest.

#include "core/analyses/xpcs/kernel/model.h"

#include <Eigen/Core>
#include <span>

namespace warpfit::xpcs {

/// In the directions of a pass's slopes, unless it is said otherwise.
using Vector = Eigen::Matrix<double, slopeCount, 1>;
using Square = Eigen::Matrix<double, slopeCount, slopeCount>;

/// What a pass is made at.
struct Iterate {
    Parameters parameters{};
    std::vector<Scaling> scalings; ///< provisional; by map
    int shard = 0;
};

/// One map, or all of them if they share their scaling.
struct Group {
    int rank = 0; ///< of its scaling: 0 with no points, and 1 if the model is flat
    Scaling best;
    Eigen::Matrix2d inverse = Eigen::Matrix2d::Zero(); ///< (XᵀX)⁻¹, for X = [1, f]
    Eigen::Matrix<double, 2, slopeCount> response =
        Eigen::Matrix<double, 2, slopeCount>::Zero(); ///< of the offset and contrast to a step
    Square curvature = Square::Zero();                ///< JᵀJ
    Vector gradient = Vector::Zero();                 ///< Jᵀr
};

struct Projection {
    std::vector<Group> groups;
    double weight = 0;      ///< the points, under the linear loss
    double rss = 0;         ///< with the best scalings; under a robust loss, a bound on that from above
    double scalingGain = 0; ///< by which the provisional ones were worse
    Square curvature = Square::Zero();
    Vector gradient = Vector::Zero();
    double logDeterminant = 0; ///< of all the XᵀX
    Vector logDeterminantSlope = Vector::Zero();

    [[nodiscard]] const Group& groupOf(std::size_t map) const { return groups[groups.size() == 1 ? 0 : map]; }
    /// The points less the contrasts and offsets.
    [[nodiscard]] double degrees() const;
    /// Each map's, as they would be after a step.
    [[nodiscard]] std::vector<Scaling> scalings(std::size_t maps, const Vector& step = Vector::Zero()) const;
};

/// `sums` has `sumCount` for each map.
[[nodiscard]] Projection project(const Experiment& experiment, const Iterate& iterate, std::span<const double> sums,
                                 bool sharesScaling, Loss loss);

} // namespace warpfit::xpcs

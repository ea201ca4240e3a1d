#pragma once

// Variable projection: from a pass's sums to the best contrasts and offsets, and the system that is left for the rest.

#include "core/analyses/xpcs/kernel/model.h"

#include <Eigen/Core>
#include <span>

namespace warpfit::xpcs {

/// Vectors and matrices are in the basis of a pass's derivatives (see kernel/model.h), unless stated otherwise.
using Vector = Eigen::Matrix<double, slopeCount, 1>;
using Square = Eigen::Matrix<double, slopeCount, slopeCount>;

/// A map's sums of the pairwise products of a pass's terms.
using Products = Eigen::Matrix<double, termCount, termCount>;

/// The point at which a pass evaluates the model.
struct Iterate {
    Parameters parameters{};
    std::vector<Scaling> scalings; ///< provisional; by map
    int shard = 0;
};

/// One map, or all of them if they share their scaling.
struct Group {
    int rank = 0; ///< the rank of X: 2, or 1 if the model is constant, or 0 with no points
    Scaling best;
    Eigen::Matrix2d inverse = Eigen::Matrix2d::Zero(); ///< (XᵀX)⁻¹, for X = [1, f]
    Eigen::Matrix<double, 2, slopeCount> response =
        Eigen::Matrix<double, 2, slopeCount>::Zero(); ///< the change of the offset and contrast per step
    Square curvature = Square::Zero();                ///< JᵀJ
    Vector gradient = Vector::Zero();                 ///< Jᵀr
};

struct Projection {
    std::vector<Products> products; ///< by map
    std::vector<Group> groups;
    double weight = 0;      ///< the sum of the weights; under the linear loss, the number of points
    double rss = 0;         ///< with the best scalings; under a robust loss, an upper bound on the loss
    double scalingGain = 0; ///< how much lower that is than with the provisional scalings
    Square curvature = Square::Zero();
    Vector gradient = Vector::Zero();
    double logDeterminant = 0; ///< ln det XᵀX, summed over the groups
    Vector logDeterminantSlope = Vector::Zero();

    [[nodiscard]] const Group& groupOf(std::size_t map) const { return groups[groups.size() == 1 ? 0 : map]; }
    /// The degrees of freedom: the number of points less the number of contrasts and offsets.
    [[nodiscard]] double degrees() const;
    /// Each map's best offset and contrast, predicted to first order after `step`.
    [[nodiscard]] std::vector<Scaling> scalings(std::size_t maps, const Vector& step = Vector::Zero()) const;
};

/// `sums` has `sumCount` for each map.
[[nodiscard]] Projection project(const Experiment& experiment, const Iterate& iterate, std::span<const double> sums,
                                 bool sharesScaling, Loss loss);

} // namespace warpfit::xpcs

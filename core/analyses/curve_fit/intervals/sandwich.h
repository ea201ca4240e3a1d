#pragma once

#include "core/analyses/curve_fit/fitting/goodness_of_fit.h"

namespace warpfit::curve_fit {

/// The covariance M of Jᵀr, where the residuals are smoothed or differ in their variance. With C = (JᵀJ)⁻¹, the
/// parameters' covariance is C·M·C.
struct Sandwich {
    Eigen::MatrixXd meat;
    /// If the variances were fitted: what each of their coefficients adds to M, and the coefficients' covariance.
    std::vector<Eigen::MatrixXd> terms;
    Eigen::Matrix3d uncertainty = Eigen::Matrix3d::Zero();

    /// The degrees of freedom of cᵀ·M·c, at most `most`.
    [[nodiscard]] double degreesOf(const Eigen::VectorXd& c, double most) const;
};

/// For a curve whose unsmoothed residuals have this variance, or else one that is fitted as a function of the fitted
/// value. `inverse` is C.
[[nodiscard]] Sandwich sandwichOf(CurveBatch& batch, int curve, const double* point, const double* inverse,
                                  const GoodnessOfFit& goodness, std::optional<double> variance);

} // namespace warpfit::curve_fit

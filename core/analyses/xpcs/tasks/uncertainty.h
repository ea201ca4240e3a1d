#pragma once

#include "core/analyses/xpcs/tasks/coordinates.h"
#include "core/analyses/xpcs/tasks/least_squares.h"

namespace warpfit::xpcs {

/// The covariance of a least-squares fit, and the jackknife's over its maps.
class Uncertainty {
public:
    /// Both errors are NaN for a quantity that the data do not determine. The second is also NaN if there is no
    /// jackknife.
    struct Errors {
        double plain = notANumber;
        double jackknife = notANumber;
    };

    Uncertainty(const LeastSquares& fit, const FitSpec& spec, const Experiment& experiment);

    [[nodiscard]] Errors ofParameter(int index) const;
    [[nodiscard]] Errors ofRate(Rate rate, const RateAt& at) const;
    /// The standard error of a group's offset (`which` = 0) or contrast (1).
    [[nodiscard]] double ofScaling(const Group& group, int which) const;
    /// The parameters' covariance. The row and column of an undetermined parameter are NaN.
    [[nodiscard]] Square covariance() const;

private:
    /// The errors of a quantity that has this gradient in the scaled coordinates.
    [[nodiscard]] Errors errorsOf(const Vector& gradient) const;

    double m_variance;
    Square m_toSlopes; ///< the Jacobian from coordinates that are scaled to unit curvature
    Square m_toParameters;
    Square m_covariance;
    Square m_nullSpace; ///< the projection onto the directions that the data do not determine
    std::optional<Square> m_jackknife;
};

} // namespace warpfit::xpcs

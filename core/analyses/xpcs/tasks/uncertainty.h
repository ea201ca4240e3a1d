#pragma once

#include "core/analyses/xpcs/tasks/coordinates.h"
#include "core/analyses/xpcs/tasks/least_squares.h"

namespace warpfit::xpcs {

/// The covariance of a least-squares fit, and the jackknife's over its maps.
class Uncertainty {
public:
    /// Both are NaN where the data say nothing, and the second where there is no jackknife.
    struct Errors {
        double plain = notANumber;
        double jackknife = notANumber;
    };

    Uncertainty(const LeastSquares& fit, const FitSpec& spec, const Experiment& experiment);

    [[nodiscard]] Errors ofParameter(int index) const;
    [[nodiscard]] Errors ofRate(Rate rate, const RateAt& at) const;
    /// Of a group's offset (0) or contrast (1).
    [[nodiscard]] double ofScaling(const Group& group, int which) const;
    /// Of the parameters; NaN for one whose error is.
    [[nodiscard]] Square covariance() const;

private:
    /// Of a quantity with this gradient in the scaled coordinates.
    [[nodiscard]] Errors errorsOf(const Vector& gradient) const;

    double m_variance;
    Square m_toSlopes; ///< from coordinates that are scaled to unit curvature
    Square m_toParameters;
    Square m_covariance;
    Square m_nullSpace; ///< as a projection
    std::optional<Square> m_jackknife;
};

} // namespace warpfit::xpcs

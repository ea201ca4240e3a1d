#pragma once

#include "core/analyses/xpcs/errors/map_noise.h"
#include "core/analyses/xpcs/tasks/coordinates.h"
#include "core/analyses/xpcs/tasks/least_squares.h"

namespace warpfit::xpcs {

/// The standard errors of one quantity. All are NaN if the data do not determine it.
struct Errors {
    double standard = notANumber;  ///< which allows for correlated residuals
    double plain = notANumber;     ///< as if they were independent
    double jackknife = notANumber; ///< over the maps, if there are enough
};

/// How many times larger variances are than for independent residuals, on average over the directions.
struct Inflation {
    double parameters = 1;
    Numbers scalings; ///< by group, given the parameters
};

/// The pseudo-inverse of a curvature matrix that is scaled so that its diagonal is at most 1. `nullSpace` becomes the
/// projection onto the directions that it leaves out.
[[nodiscard]] Square pseudoInverse(const Square& curvature, Square* nullSpace = nullptr);
/// A map's JᵀJ, from the products of a pass.
[[nodiscard]] ColumnSquare plainProducts(const Products& products, double contrast);

/// The covariance of a least-squares fit.
class Uncertainty {
public:
    /// It takes the residuals as independent until `allowForCorrelation`. The fit must outlive this.
    Uncertainty(const LeastSquares& fit, const FitSpec& spec, const Experiment& experiment);

    /// Measures the noise of the maps that were fitted. Throws InputError or Cancelled.
    void allowForCorrelation(const MapStore& store, RunContext& context);

    [[nodiscard]] Errors ofParameter(int index) const;
    /// Of a combination of a rate's basis coefficients, such as its value at some time.
    [[nodiscard]] Errors ofRate(Rate rate, const RateAt& at) const;
    /// Of a map's offset (`which` = 0) or contrast (1).
    [[nodiscard]] Errors ofScaling(std::size_t map, int which) const;
    /// The parameters' covariance. The row and column of an undetermined parameter are NaN.
    [[nodiscard]] Square covariance() const;
    [[nodiscard]] Inflation inflation() const;

    [[nodiscard]] const std::vector<MapNoise>& noise() const { return m_noise; }
    [[nodiscard]] bool isWhite() const { return m_isWhite; }

private:
    using Influence = Eigen::Matrix<double, slopeCount, jacobianColumns>;

    /// The errors of a quantity that has this gradient in the scaled coordinates.
    [[nodiscard]] Errors errorsOf(const Vector& gradient) const;
    /// How the scaled coordinates move with Jᵀr of one of a group's maps.
    [[nodiscard]] Influence influenceOf(const Group& group) const;
    [[nodiscard]] FittedMap fittedMap(const Experiment& experiment, int map) const;

    const LeastSquares& m_fit;
    Square m_toSlopes; ///< the Jacobian from coordinates that are scaled to unit curvature
    Square m_toParameters;
    Square m_inverse; ///< (JᵀJ)⁺
    Square m_covariance;
    Square m_nullSpace; ///< the projection onto the directions that the data do not determine
    std::optional<Square> m_jackknife;
    std::vector<MapNoise> m_noise;
    bool m_isWhite = true;
    std::vector<ColumnSquare> m_meats; ///< JᵀKJ by group, unless the noise is white
};

} // namespace warpfit::xpcs

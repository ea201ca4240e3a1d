#include "core/analyses/curve_fit/intervals/sandwich.h"

#include <Eigen/LU>

// With S the smoothers and V the variances of the unsmoothed points, M = KᵀVK for K = SᵀS·J.
//
// Uneven variances are fitted as a + b·u + c·u², where u runs from 0 to 1 with the fitted value, in the direction in
// which they grow. That holds for counts and for relative errors, with or without a floor. The fit is by maximum
// likelihood on the squared residuals, each divided by 1 less its leverage, in multiplicative steps that keep the
// coefficients positive. The degrees of freedom are Satterthwaite's (1946), from the coefficients' information.

namespace warpfit::curve_fit {

double Sandwich::degreesOf(const Eigen::VectorXd& c, double most) const
{
    if (terms.empty())
        return most;
    const Eigen::Vector3d shares{c.dot(terms[0] * c), c.dot(terms[1] * c), c.dot(terms[2] * c)};
    const double degrees = 2 * square(c.dot(meat * c)) / shares.dot(uncertainty * shares);
    return degrees > 0 ? clamp(degrees, std::min(2.0, most), most) : most;
}

Sandwich sandwichOf(CurveBatch& batch, int curve, const double* point, const double* inverse,
                    const GoodnessOfFit& goodness, std::optional<double> variance)
{
    const int size = batch.size();
    const Eigen::ArrayXd level = batch.evaluate(batch.model().misses, curve, point).col(1);
    const CurveBatch::Outputs outputs = batch.evaluate(batch.model().residuals, curve, point);
    Eigen::MatrixXd spread = outputs.rightCols(size);
    batch.smooth(curve, spread);
    batch.smoothTransposed(curve, spread);
    if (variance)
        return {*variance * spread.transpose() * spread};

    const Eigen::ArrayXd leverage =
        (outputs.rightCols(size) * Eigen::MatrixXd::Map(inverse, size, size)).cwiseProduct(spread).rowwise().sum();
    const Eigen::ArrayXd squares = outputs.col(0).array().square() / (1 - leverage).max(0.05);
    const Eigen::ArrayXd rising = (level - level.minCoeff()) / (level.maxCoeff() - level.minCoeff());
    const Eigen::ArrayXd u = goodness.unevenness > 0 ? rising : 1 - rising;
    Eigen::MatrixX3d basis(u.size(), 3);
    basis << Eigen::ArrayXd::Ones(u.size()), u, u.square();
    const double usual = squares.mean();
    Eigen::Array3d coefficients = 1 / (3 * basis.colwise().mean().array());
    Eigen::ArrayXd precision(u.size());
    for (int step = 0; step < 60; ++step) {
        precision = basis.lazyProduct(coefficients.matrix()).array().inverse();
        const Eigen::Array3d factors = basis.transpose().lazyProduct((squares * precision.square()).matrix()).array() /
                                       (usual * basis.transpose().lazyProduct(precision.matrix()).array());
        coefficients *= factors;
        if (((factors - 1) * coefficients / coefficients.maxCoeff()).abs().maxCoeff() < 1e-3 && (factors < 1.01).all())
            break;
    }

    Sandwich sandwich{Eigen::MatrixXd::Zero(size, size)};
    for (int k = 0; k < 3; ++k) {
        sandwich.terms.emplace_back(usual * spread.transpose() * basis.col(k).asDiagonal() * spread);
        sandwich.meat += coefficients[k] * sandwich.terms.back();
    }
    sandwich.uncertainty = 2 * (basis.transpose() * precision.square().matrix().asDiagonal() * basis).inverse();
    return sandwich;
}

} // namespace warpfit::curve_fit

#include "core/analyses/xpcs/errors/anisotropy.h"

#include "core/solvers/quantiles.h"

#include <Eigen/LU>

// A score test. For each map alone, one Gauss-Newton step gives the constant δ that would best be added to D, with the
// map's own contrast and offset free, and the sandwich gives its variance v. If all maps share one rate, then
// Σ (δ − their weighted mean)²/v is χ² with one degree fewer than there are maps. The level is 0.001.

namespace warpfit::xpcs {

bool ratesDifferByMap(const LeastSquares& fit, const Uncertainty& uncertainty)
{
    double maps = 0;
    double weights = 0;
    double sum = 0;
    double squares = 0;
    for (std::size_t map = 0; map < fit.at.products.size(); ++map) {
        const Products& products = fit.at.products[map];
        const Group& group = fit.at.groupOf(map);
        const ColumnSquare plain = plainProducts(products, group.best.contrast);
        const Eigen::FullPivLU<Eigen::Matrix2d> scaling(plain.topLeftCorner<2, 2>());
        if (group.rank < 2 || !scaling.isInvertible())
            continue;
        ColumnVector direction = ColumnVector::Unit(2);
        direction.head<2>() = -scaling.solve(plain.block<2, 1>(0, 2));
        const double score = direction.head<2>().dot(products.block<2, 1>(One, Residual)) +
                             group.best.contrast * products(FirstSlope, Residual);
        const double curvature = direction.dot(plain * direction);
        const double variance =
            uncertainty.isWhite() ? fit.variance * curvature : direction.dot(uncertainty.noise()[map].meat * direction);
        if (!(variance > 0))
            continue;
        maps += 1;
        weights += curvature * curvature / variance;
        sum += score * curvature / variance;
        squares += score * score / variance;
    }
    return maps > 1 && chiSquaredTail(std::max(squares - sum * sum / weights, 0.0), maps - 1) < 1e-3;
}

} // namespace warpfit::xpcs

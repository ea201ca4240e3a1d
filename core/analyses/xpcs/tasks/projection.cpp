#include "core/analyses/xpcs/tasks/projection.h"
#include <cmath>

// Variable projection (Golub and Pereyra 1973). The model c2 = offset + contrast·f(θ) is linear in the offset and
// contrast, so for given θ they follow from a regression on X = [1, f]. With P the projection orthogonal to X, G =
// ∂f/∂θ and c the best contrast, the remaining problem in θ has
//   RSS = rᵀP·r,   Jᵀr = c·GᵀP·r,   JᵀJ = c²·GᵀP·G.
// The gradient is exact, and JᵀJ uses Kaufman's (1975) simplified Jacobian. All of these come from a pass's matrix of
// summed products, by eliminating first the constant and then f. The posterior also needs ln det XᵀX and its gradient.
//
// The small constants guard against rounding. f counts as constant if its centred sum of squares is at most 1e-13 of
// the uncentred one, or at most 1e-40. The RSS is at least 1e-14 of the sum from which it was subtracted.

namespace warpfit::xpcs {
namespace {

Products productsOf(const double* sums, const Parameters& factors)
{
    const auto factor = [&factors](int term) { return term < FirstSlope ? 1 : factors[term - FirstSlope]; };
    Products products;
    for (int i = 0; i < termCount; ++i) {
        for (int j = 0; j <= i; ++j)
            products(i, j) = products(j, i) = sums[sumIndex(i, j)] * factor(i) * factor(j);
    }
    return products;
}

/// Regresses the constant and then the shape f out of all the other terms, and adds the group to `whole`.
void addGroup(Products products, Scaling provisional, Projection& whole)
{
    Group& group = whole.groups.emplace_back(Group{.best = provisional});
    const double weight = products(One, One);
    if (weight <= 0)
        return;
    const double squares = products(Shape, Shape);
    const double residuals = products(Residual, Residual);
    const Eigen::Matrix<double, 1, termCount> means = products.row(One) / weight;
    products -= weight * means.transpose() * means;
    const double spread = products(Shape, Shape);
    group.rank = spread > 1e-13 * squares && spread > 1e-40 ? 2 : 1;
    const double inverse = group.rank == 2 ? 1 / spread : 0;
    const Eigen::Matrix<double, 1, termCount> slopes = products.row(Shape) * inverse;
    products -= spread * slopes.transpose() * slopes;

    Eigen::Matrix<double, 2, termCount> regression;
    regression << means - means(Shape) * slopes, slopes;
    group.best = {provisional.offset + regression(0, Residual), provisional.contrast + regression(1, Residual)};
    const double contrast = group.rank == 2 ? group.best.contrast : 0;
    group.inverse << 1 / weight + square(means(Shape)) * inverse, -means(Shape) * inverse, -means(Shape) * inverse,
        inverse;
    group.response = -contrast * regression.rightCols<slopeCount>();
    group.curvature = square(contrast) * products.bottomRightCorner<slopeCount, slopeCount>();
    group.gradient = contrast * products.col(Residual).tail<slopeCount>();

    whole.weight += weight;
    whole.scalingGain += residuals - products(Residual, Residual);
    whole.curvature += group.curvature;
    whole.gradient += group.gradient;
    whole.logDeterminant += group.rank == 2 ? std::log(weight * spread) : unbounded;
    whole.logDeterminantSlope += 2 * slopes.tail<slopeCount>().transpose();
}

} // namespace

double Projection::degrees() const
{
    double count = weight;
    for (const Group& group : groups)
        count -= group.rank > 0 ? 2 : 0;
    return count;
}

std::vector<Scaling> Projection::scalings(std::size_t maps, const Vector& step) const
{
    std::vector<Scaling> all(maps);
    for (std::size_t map = 0; map < maps; ++map) {
        const Eigen::Vector2d change = groupOf(map).response * step;
        all[map] = {groupOf(map).best.offset + change(0), groupOf(map).best.contrast + change(1)};
    }
    return all;
}

Projection project(const Experiment& experiment, const Iterate& iterate, std::span<const double> sums,
                   bool sharesScaling, Loss loss)
{
    Projection whole;
    whole.products.reserve(experiment.bins.size());
    whole.groups.reserve(experiment.bins.size());
    Products shared = Products::Zero();
    double provisionalLoss = 0;
    for (int map = 0; map < std::ssize(experiment.bins); ++map) {
        const double* own = &sums[std::size_t{sumCount} * map];
        const Products& products =
            whole.products.emplace_back(productsOf(own, experiment.slopeFactors(iterate.parameters, map)));
        provisionalLoss += loss == Loss::Linear ? products(Residual, Residual) : own[lossIndex];
        if (sharesScaling)
            shared += products;
        else
            addGroup(products, iterate.scalings[map], whole);
    }
    if (sharesScaling)
        addGroup(shared, iterate.scalings.front(), whole);
    // The difference cancels for a near-perfect fit, and anything below this floor is rounding error.
    whole.rss = std::max(provisionalLoss - whole.scalingGain, 1e-14 * provisionalLoss);
    return whole;
}

} // namespace warpfit::xpcs

#include "core/analyses/xpcs/errors/uncertainty.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

// The standard errors of a least-squares fit, computed in the coordinates of coordinates.h and carried to other
// quantities by the delta method. For independent residuals the covariance is σ²·(JᵀJ)⁺. Otherwise it is the sandwich
// (JᵀJ)⁺·JᵀKJ·(JᵀJ)⁺, where the maps are independent of each other and map_noise.cpp gives each one's JᵀKJ.
//
// The jackknife over the n maps is a check that needs no model of the noise. Leaving out map k moves the fit, up to
// sign, by one Gauss-Newton step:
//   δₖ = (JᵀJ − JₖᵀJₖ)⁺·Jₖᵀrₖ,   jackknife covariance = (n − 1)/n · Σ (δₖ − mean δ)·(δₖ − mean δ)ᵀ.
// Three thresholds are tuning choices. Eigenvalues under 1e-11 count as 0, a quantity is unidentified if over 1e-4 of
// its gradient's length lies in that null space, and the jackknife needs six maps.

namespace warpfit::xpcs {
namespace {

constexpr int minJackknifeMaps = 6;

} // namespace

Square pseudoInverse(const Square& curvature, Square* nullSpace)
{
    const Eigen::SelfAdjointEigenSolver<Square> eigen(curvature);
    const auto isNull = eigen.eigenvalues().array() < 1e-11;
    const Square& vectors = eigen.eigenvectors();
    if (nullSpace)
        *nullSpace = vectors * isNull.cast<double>().matrix().asDiagonal() * vectors.transpose();
    const Vector inverses = isNull.select(0.0, eigen.eigenvalues().cwiseInverse().array());
    return vectors * inverses.asDiagonal() * vectors.transpose();
}

ColumnSquare plainProducts(const Products& products, double contrast)
{
    Eigen::Matrix<double, jacobianColumns, termCount> columns =
        Eigen::Matrix<double, jacobianColumns, termCount>::Zero();
    columns(0, One) = columns(1, Shape) = 1;
    columns.bottomRightCorner<slopeCount, slopeCount>().diagonal().setConstant(contrast);
    return columns * products * columns.transpose();
}

Uncertainty::Uncertainty(const LeastSquares& fit, const FitSpec& spec, const Experiment& experiment) : m_fit(fit)
{
    std::array<bool, slopeCount> isFixed{};
    std::ranges::transform(spec.parameters, isFixed.begin(), &ParameterSpec::isFixed);
    const Parameters& best = fit.best.parameters;
    const Coordinates coordinates = Coordinates::around(best, isFixed, spec, experiment);
    m_toSlopes = coordinates.toSlopes(best);
    Vector scales = (m_toSlopes.transpose() * fit.at.curvature * m_toSlopes).diagonal();
    for (int i = 0; i < slopeCount; ++i)
        scales(i) = isFixed[i] ? 0 : (scales(i) > 1e-200 ? 1 / std::sqrt(scales(i)) : 1);
    m_toSlopes *= scales.asDiagonal();
    m_toParameters = coordinates.toParameters(best) * scales.asDiagonal();
    const auto scaled = [this](const Square& curvature) -> Square {
        return m_toSlopes.transpose() * curvature * m_toSlopes;
    };
    m_inverse = pseudoInverse(scaled(fit.at.curvature), &m_nullSpace);
    m_covariance = fit.variance * m_inverse;

    // How far the fit would move without each map.
    Vector sum = Vector::Zero();
    Square products = Square::Zero();
    double maps = 0;
    for (const Group& map : fit.at.groups) {
        const Vector move =
            pseudoInverse(scaled(fit.at.curvature - map.curvature)) * (m_toSlopes.transpose() * map.gradient);
        sum += move;
        products += move * move.transpose();
        maps += map.rank > 0 ? 1 : 0;
    }
    if (maps >= minJackknifeMaps)
        m_jackknife = (maps - 1) / maps * (products - sum * sum.transpose() / maps);
}

Uncertainty::Influence Uncertainty::influenceOf(const Group& group) const
{
    Influence projected;
    projected << group.response.transpose(), Square::Identity();
    return m_inverse * m_toSlopes.transpose() * projected;
}

FittedMap Uncertainty::fittedMap(const Experiment& experiment, int map) const
{
    const Group& group = m_fit.at.groupOf(map);
    const double contrast = group.rank == 2 ? group.best.contrast : 0;
    MapModel model(experiment, m_fit.best.parameters, map, group.best);
    FittedMap fitted{
        .columns = 2 + experiment.parameterCount(), .decayTimes = model.decayTimes(), .contrast = contrast};
    fitted.addRow = std::bind_front(&MapModel::addJacobian, std::move(model));
    fitted.factors.tail<slopeCount>() = contrast * Vector(experiment.slopeFactors(m_fit.best.parameters, map).data());
    fitted.plain = plainProducts(m_fit.at.products[map], contrast);
    const Influence influence = m_toSlopes * influenceOf(group);
    fitted.inverse << group.response * influence, influence;
    fitted.inverse.topLeftCorner<2, 2>() += group.inverse;
    return fitted;
}

void Uncertainty::allowForCorrelation(const MapStore& store, RunContext& context)
{
    m_noise = measureNoise(store, context, [&](int map) { return fittedMap(store.experiment(), map); });
    Whiteness whiteness;
    for (const MapNoise& noise : m_noise)
        whiteness += noise.whiteness;
    m_isWhite = whiteness.isWhite();
    if (m_isWhite)
        return;
    m_meats.assign(m_fit.at.groups.size(), ColumnSquare::Zero());
    for (std::size_t map = 0; map < m_noise.size(); ++map)
        m_meats[map % m_meats.size()] += m_noise[map].meat;
    m_covariance.setZero();
    for (std::size_t group = 0; group < m_meats.size(); ++group) {
        const Influence influence = influenceOf(m_fit.at.groups[group]);
        m_covariance += influence * m_meats[group] * influence.transpose();
    }
}

Inflation Uncertainty::inflation() const
{
    Inflation inflation{.scalings = Numbers(m_fit.at.groups.size(), 1)};
    if (m_isWhite)
        return inflation;
    const Square curvature = m_toSlopes.transpose() * m_fit.at.curvature * m_toSlopes;
    if (const double rank = (curvature * m_inverse).trace(); rank > 0.5)
        inflation.parameters = std::max((curvature * m_covariance).trace() / (rank * m_fit.variance), 1.0);
    for (std::size_t group = 0; group < m_meats.size(); ++group)
        inflation.scalings[group] =
            (m_fit.at.groups[group].inverse * m_meats[group].topLeftCorner<2, 2>()).trace() / (2 * m_fit.variance);
    return inflation;
}

Errors Uncertainty::ofParameter(int index) const
{
    return errorsOf(m_toParameters.row(index));
}

Errors Uncertainty::ofRate(Rate rate, const RateAt& at) const
{
    return errorsOf(m_toSlopes.middleRows<3>(rate).transpose() * Eigen::Vector3d(at.basis.data()));
}

Errors Uncertainty::ofScaling(std::size_t map, int which) const
{
    const Group& group = m_fit.at.groupOf(map);
    if (group.rank < 2)
        return {};
    // The scaling has an error of its own, and moves with the parameters.
    const Vector gradient = (group.response.row(which) * m_toSlopes).transpose();
    const double plain = std::sqrt(m_fit.variance * (group.inverse(which, which) + gradient.dot(m_inverse * gradient)));
    if (m_isWhite)
        return {plain, plain};
    ColumnVector own = ColumnVector::Zero();
    own.head<2>() = group.inverse.col(which);
    const ColumnVector both = own + 2 * influenceOf(group).transpose() * gradient;
    const double variance = own.dot(m_meats[map % m_meats.size()] * both) + gradient.dot(m_covariance * gradient);
    return {std::sqrt(std::max(variance, 0.0)), plain};
}

Square Uncertainty::covariance() const
{
    Square covariance = m_toParameters * m_covariance * m_toParameters.transpose();
    for (int i = 0; i < slopeCount; ++i) {
        if (std::isnan(ofParameter(i).plain)) {
            covariance.row(i).setConstant(notANumber);
            covariance.col(i).setConstant(notANumber);
        }
    }
    return covariance;
}

Errors Uncertainty::errorsOf(const Vector& gradient) const
{
    if ((m_nullSpace * gradient).norm() > 1e-4 * gradient.norm())
        return {};
    const auto error = [&gradient](const Square& covariance) {
        return std::sqrt(std::max(gradient.dot(covariance * gradient), 0.0));
    };
    return {error(m_covariance), error(m_fit.variance * m_inverse), m_jackknife ? error(*m_jackknife) : notANumber};
}

} // namespace warpfit::xpcs

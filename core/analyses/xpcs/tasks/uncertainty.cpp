#include "core/analyses/xpcs/tasks/uncertainty.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

// The standard errors of a least-squares fit. The covariance is σ²·(JᵀJ)⁺, computed in the coordinates of coordinates.h
// scaled to unit curvature. The error of a derived quantity with gradient g is √(gᵀ·covariance·g), by the delta method.
//
// That assumes independent residuals. The jackknife over the n maps allows for correlation within a map. Leaving out
// map k moves the fit, up to sign, by one Gauss-Newton step:
//   δₖ = (JᵀJ − JₖᵀJₖ)⁺·Jₖᵀrₖ,   jackknife covariance = (n − 1)/n · Σ (δₖ − mean δ)·(δₖ − mean δ)ᵀ.
// Three thresholds are tuning choices. Eigenvalues under 1e-11 count as 0, a quantity is unidentified if over 1e-4 of
// its gradient's length lies in that null space, and the jackknife needs six maps.

namespace warpfit::xpcs {
namespace {

constexpr int minJackknifeMaps = 6;

/// The pseudo-inverse of a curvature matrix that is scaled so that its diagonal is at most 1.
Square pseudoInverse(const Square& curvature, Square* nullSpace = nullptr)
{
    const Eigen::SelfAdjointEigenSolver<Square> eigen(curvature);
    const auto isNull = eigen.eigenvalues().array() < 1e-11;
    const Square& vectors = eigen.eigenvectors();
    if (nullSpace)
        *nullSpace = vectors * isNull.cast<double>().matrix().asDiagonal() * vectors.transpose();
    const Vector inverses = isNull.select(0.0, eigen.eigenvalues().cwiseInverse().array());
    return vectors * inverses.asDiagonal() * vectors.transpose();
}

} // namespace

Uncertainty::Uncertainty(const LeastSquares& fit, const FitSpec& spec, const Experiment& experiment)
    : m_variance(fit.variance)
{
    std::array<bool, slopeCount> isFixed{};
    std::ranges::transform(spec.parameters, isFixed.begin(), &ParameterSpec::isFixed);
    const Parameters& best = fit.best.parameters;
    const Coordinates coordinates = Coordinates::around(best, isFixed, experiment.referenceTime());
    m_toSlopes = coordinates.toSlopes(best);
    Vector scales = (m_toSlopes.transpose() * fit.at.curvature * m_toSlopes).diagonal();
    for (int i = 0; i < slopeCount; ++i)
        scales(i) = isFixed[i] ? 0 : (scales(i) > 1e-200 ? 1 / std::sqrt(scales(i)) : 1);
    m_toSlopes *= scales.asDiagonal();
    m_toParameters = coordinates.toParameters(best) * scales.asDiagonal();
    const auto scaled = [this](const Square& curvature) -> Square {
        return m_toSlopes.transpose() * curvature * m_toSlopes;
    };
    m_covariance = m_variance * pseudoInverse(scaled(fit.at.curvature), &m_nullSpace);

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

Uncertainty::Errors Uncertainty::ofParameter(int index) const
{
    return errorsOf(m_toParameters.row(index));
}

Uncertainty::Errors Uncertainty::ofRate(Rate rate, const RateAt& at) const
{
    return errorsOf(m_toSlopes.middleRows<3>(rate).transpose() * Eigen::Vector3d(at.basis.data()));
}

double Uncertainty::ofScaling(const Group& group, int which) const
{
    if (group.rank < 2)
        return notANumber;
    const Vector gradient = (group.response.row(which) * m_toSlopes).transpose();
    return std::sqrt(m_variance * group.inverse(which, which) + gradient.dot(m_covariance * gradient));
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

Uncertainty::Errors Uncertainty::errorsOf(const Vector& gradient) const
{
    if ((m_nullSpace * gradient).norm() > 1e-4 * gradient.norm())
        return {};
    const auto error = [&gradient](const Square& covariance) {
        return std::sqrt(std::max(gradient.dot(covariance * gradient), 0.0));
    };
    return {error(m_covariance), m_jackknife ? error(*m_jackknife) : notANumber};
}

} // namespace warpfit::xpcs

#include "core/analyses/xpcs/tasks/coordinates.h"

#include <cmath>

// Reparameterises a rate A·t^α + C so that the fit is closer to linear. A and α are strongly correlated unless time is
// measured from within the data, and A and C become indistinguishable as α nears 0. With P = A·t_ref^α, b = P·α and
// a = P + C, the rate is a + b·φ, where φ = ((t/t_ref)^α − 1)/α is the Box-Cox transform of time. The forms are
//   Natural   (A, α, C)
//   Pivoted   (P, α, C)
//   Bent      (b·s, α, a + b·μ),   where μ(α) and s(α) are the mean and the SD of φ over the window.
// The size of φ varies a thousandfold with α. Where the dynamics are steady, b and α therefore form a funnel, which s
// straightens. The moments weigh each frame by the number of pairs that span it, on nodes that are evenly spread in the
// logarithm of the frame's number. Any smooth weights would give the same answers.
//
// Converting a bent rate back divides by α, so an α within 1e-7 of 0 is moved that far from it. The rate then carries
// a rounding error of about 1e-9·b. The Jacobians follow from these formulas by the chain rule.

namespace warpfit::xpcs {

Coordinates::Coordinates(const Experiment& experiment) : m_referenceTime(experiment.referenceTime())
{
    for (int node = 0; node < nodeCount; ++node) {
        const double frame = std::pow(experiment.frames - 1, (node + 0.5) / nodeCount);
        m_logTimes[node] = std::log(experiment.timeOf(frame) / m_referenceTime);
        m_weights[0](node) = frame * frame * (experiment.frames - frame);
    }
    m_weights.fill(m_weights[0] / m_weights[0].sum());
}

void Coordinates::weighBy(const Parameters& fit, const Experiment& experiment)
{
    for (const Rate rate : experiment.rates()) {
        auto& weights = m_weights.at(rate / partsOfRate);
        Eigen::Array<double, nodeCount, 1> values;
        for (int node = 0; node < nodeCount; ++node)
            values(node) = experiment.rateAt(fit, rate, m_referenceTime * std::exp(m_logTimes[node])).value;
        weights /= values.max((weights * values).sum() / 2).square();
        weights /= weights.sum();
    }
}

Coordinates Coordinates::around(const Parameters& parameters, const Held& isHeld, const FitSpec& spec,
                                const Experiment& experiment)
{
    Coordinates coordinates(experiment);
    for (const Rate rate : {Diffusion, Shear}) {
        const bool isFarFromZero = std::abs(parameters[rate + exponentPart]) >= minExponent;
        if (spec.isOpen(rate) || (!isHeld[rate + amplitudePart] && !isHeld[rate + offsetPart] && isFarFromZero))
            coordinates.setForm(rate, RateForm::Bent);
        else if (!isHeld[rate + amplitudePart] && !spec.parameters[rate + exponentPart].isFixed)
            coordinates.setForm(rate, RateForm::Pivoted);
    }
    return coordinates;
}

bool Coordinates::isOwn(int index) const
{
    if (index == phi0Index || index % partsOfRate == exponentPart)
        return true;
    const RateForm form = m_forms.at(index / partsOfRate);
    return form == RateForm::Natural || (form == RateForm::Pivoted && index % partsOfRate == offsetPart);
}

Coordinates::Moments Coordinates::momentsOf(Rate rate, double exponent) const
{
    const auto& weights = m_weights.at(rate / partsOfRate);
    std::array<std::array<double, 2>, nodeCount> bends{};
    Sloped mean;
    for (int node = 0; node < nodeCount; ++node) {
        bends[node] = bendOf(exponent, m_logTimes[node]);
        mean = {mean.value + weights(node) * bends[node][0], mean.slope + weights(node) * bends[node][1]};
    }
    double variance = 0;
    double covariance = 0;
    for (int node = 0; node < nodeCount; ++node) {
        variance += weights(node) * square(bends[node][0] - mean.value);
        covariance += weights(node) * (bends[node][0] - mean.value) * (bends[node][1] - mean.slope);
    }
    const double sd = std::sqrt(std::max(variance, 1e-30));
    return {mean, {sd, covariance / sd}};
}

Sloped Coordinates::logJacobian(Rate rate, double exponent) const
{
    const Sloped sd = momentsOf(rate, exponent).sd;
    return {-std::log(sd.value), -sd.slope / sd.value};
}

Vector Coordinates::of(const Parameters& parameters) const
{
    Vector z(parameters.data());
    for (const Rate rate : {Diffusion, Shear}) {
        const double exponent = z(rate + exponentPart);
        if (formOf(rate) != RateForm::Natural)
            z(rate + amplitudePart) *= std::pow(m_referenceTime, exponent);
        if (formOf(rate) == RateForm::Bent) {
            const auto [mean, sd] = momentsOf(rate, exponent);
            const double b = z(rate + amplitudePart) * exponent;
            z(rate + offsetPart) += z(rate + amplitudePart) + b * mean.value;
            z(rate + amplitudePart) = b * sd.value;
        }
    }
    return z;
}

Parameters Coordinates::at(const Vector& coordinates) const
{
    constexpr double nearestToZero = 1e-7;
    Parameters values{};
    Vector::Map(values.data()) = coordinates;
    for (const Rate rate : {Diffusion, Shear}) {
        double& exponent = values[rate + exponentPart];
        if (formOf(rate) == RateForm::Bent) {
            exponent = std::copysign(std::max(std::abs(exponent), nearestToZero), exponent);
            const auto [mean, sd] = momentsOf(rate, exponent);
            const double b = values[rate + amplitudePart] / sd.value;
            values[rate + amplitudePart] = b / exponent;
            values[rate + offsetPart] -= b * mean.value + b / exponent;
        }
        if (formOf(rate) != RateForm::Natural)
            values[rate + amplitudePart] /= std::pow(m_referenceTime, exponent);
    }
    return values;
}

Eigen::Matrix3d Coordinates::toBent(Rate rate, double b, double exponent) const
{
    const auto [mean, sd] = momentsOf(rate, exponent);
    const Eigen::RowVector3d ofB(1 / sd.value, -b * sd.slope / sd.value, 0);
    Eigen::Matrix3d derivatives;
    derivatives << Eigen::RowVector3d(0, -b * mean.slope, 1) - mean.value * ofB, ofB, Eigen::RowVector3d::UnitY();
    return derivatives;
}

Square Coordinates::toSlopes(const Parameters& parameters) const
{
    Square derivatives = Square::Identity();
    for (const Rate rate : {Diffusion, Shear}) {
        const double exponent = parameters[rate + exponentPart];
        const double power = std::pow(m_referenceTime, exponent);
        const double pivot = parameters[rate + amplitudePart] * power;
        const double b = pivot * exponent;
        const Eigen::Vector3d byPivot(1, exponent, 0);
        const Eigen::Vector3d byExponent(0, pivot, b);
        auto own = derivatives.block<3, 3>(rate, rate);
        if (formOf(rate) == RateForm::Natural)
            own << power * byPivot, byExponent + pivot * std::log(m_referenceTime) * byPivot, Eigen::Vector3d::UnitX();
        else if (formOf(rate) == RateForm::Pivoted)
            own << byPivot, byExponent, Eigen::Vector3d::UnitX();
        else
            own = Eigen::Vector3d(1, 1, b).asDiagonal() * toBent(rate, b, exponent);
    }
    return derivatives;
}

Square Coordinates::toParameters(const Parameters& parameters) const
{
    Square derivatives = Square::Identity();
    for (const Rate rate : {Diffusion, Shear}) {
        const double amplitude = parameters[rate + amplitudePart];
        const double exponent = parameters[rate + exponentPart];
        const double power = std::pow(m_referenceTime, exponent);
        const double byExponent = -amplitude * std::log(m_referenceTime);
        auto own = derivatives.block<3, 3>(rate, rate);
        if (formOf(rate) == RateForm::Pivoted)
            own.row(amplitudePart) << 1 / power, byExponent, 0;
        if (formOf(rate) == RateForm::Bent) {
            Eigen::Matrix3d fromBent;
            fromBent.row(amplitudePart) << 0, 1 / (power * exponent), byExponent - amplitude / exponent;
            fromBent.row(exponentPart) << 0, 0, 1;
            fromBent.row(offsetPart) << 1, -1 / exponent, amplitude * power / exponent;
            own = fromBent * toBent(rate, amplitude * power * exponent, exponent);
        }
    }
    return derivatives;
}

} // namespace warpfit::xpcs

#include "core/analyses/xpcs/tasks/coordinates.h"
#include <cmath>

// Reparameterises a rate A·t^α + C so that the fit is closer to linear. A and α are strongly correlated unless time is
// measured from within the data, and A and C become indistinguishable as α nears 0. With P = A·t_ref^α:
//   Natural   (A, α, C)
//   Pivoted   (P, α, C)                    rate = P·(t/t_ref)^α + C
//   Bent      (b, α, a) = (P·α, α, P + C)  rate = a + b·((t/t_ref)^α − 1)/α
// The bent form is the Box-Cox transform of time, and tends to a + b·ln(t/t_ref) as α → 0. Converting it back divides
// by α, so |α| is kept at or above `minExponent`, a tuning choice. The Jacobians here follow from these formulas by the
// chain rule.

namespace warpfit::xpcs {

Coordinates Coordinates::around(const Parameters& parameters, const std::array<bool, slopeCount>& isHeld,
                                double referenceTime)
{
    Coordinates coordinates{referenceTime};
    for (const Rate rate : {Diffusion, Shear}) {
        const bool bends = !isHeld[rate + offsetPart] && std::abs(parameters[rate + exponentPart]) >= minExponent;
        if (!isHeld[rate + amplitudePart])
            coordinates.forms.at(rate / partsOfRate) = bends ? RateForm::Bent : RateForm::Pivoted;
    }
    return coordinates;
}

Vector Coordinates::of(const Parameters& parameters) const
{
    Vector z(parameters.data());
    for (const Rate rate : {Diffusion, Shear}) {
        if (formOf(rate) != RateForm::Natural)
            z(rate + amplitudePart) *= std::pow(referenceTime, z(rate + exponentPart));
        if (formOf(rate) == RateForm::Bent) {
            z(rate + offsetPart) += z(rate + amplitudePart);
            z(rate + amplitudePart) *= z(rate + exponentPart);
        }
    }
    return z;
}

Parameters Coordinates::at(const Vector& coordinates) const
{
    Parameters values{};
    Vector::Map(values.data()) = coordinates;
    for (const Rate rate : {Diffusion, Shear}) {
        if (formOf(rate) == RateForm::Bent) {
            values[rate + amplitudePart] /= values[rate + exponentPart];
            values[rate + offsetPart] -= values[rate + amplitudePart];
        }
        if (formOf(rate) != RateForm::Natural)
            values[rate + amplitudePart] /= std::pow(referenceTime, values[rate + exponentPart]);
    }
    return values;
}

Square Coordinates::toSlopes(const Parameters& parameters) const
{
    Square derivatives = Square::Identity();
    for (const Rate rate : {Diffusion, Shear}) {
        const double exponent = parameters[rate + exponentPart];
        const double power = std::pow(referenceTime, exponent);
        const double pivot = parameters[rate + amplitudePart] * power;
        const Eigen::Vector3d byPivot(1, exponent, 0);
        const Eigen::Vector3d byExponent(0, pivot, pivot * exponent);
        auto own = derivatives.block<3, 3>(rate, rate);
        if (formOf(rate) == RateForm::Natural)
            own << power * byPivot, byExponent + pivot * std::log(referenceTime) * byPivot, Eigen::Vector3d::UnitX();
        else if (formOf(rate) == RateForm::Pivoted)
            own << byPivot, byExponent, Eigen::Vector3d::UnitX();
        else
            own << Eigen::Vector3d::UnitY(), Eigen::Vector3d(0, 0, pivot * exponent), Eigen::Vector3d::UnitX();
    }
    return derivatives;
}

Square Coordinates::toParameters(const Parameters& parameters) const
{
    Square derivatives = Square::Identity();
    for (const Rate rate : {Diffusion, Shear}) {
        const double amplitude = parameters[rate + amplitudePart];
        const double exponent = parameters[rate + exponentPart];
        const double power = std::pow(referenceTime, exponent);
        auto own = derivatives.block<3, 3>(rate, rate);
        if (formOf(rate) != RateForm::Natural)
            own.row(amplitudePart) << 1 / power, -amplitude * std::log(referenceTime), 0;
        if (formOf(rate) == RateForm::Bent) {
            own(amplitudePart, amplitudePart) /= exponent;
            own(amplitudePart, exponentPart) -= amplitude / exponent;
            own.row(offsetPart) << -1 / exponent, amplitude * power / exponent, 1;
        }
    }
    return derivatives;
}

} // namespace warpfit::xpcs

#pragma once

#include "core/analyses/xpcs/tasks/projection.h"

namespace warpfit::xpcs {

/// Which coordinates replace a rate's amplitude and offset. The exponent and phi0 are always their own coordinates.
enum class RateForm : std::uint8_t {
    Natural,
    Pivoted, ///< the amplitude at the reference time
    Bent,    ///< b and a of the rate a + b·((t/t_ref)^exponent − 1)/exponent
};

/// A bent rate's exponent stays this far from 0, where its amplitude and offset would be infinite.
constexpr double minExponent = 1e-5;

/// Coordinates in which a fit is nearly linear.
struct Coordinates {
    double referenceTime = 1;
    std::array<RateForm, 2> forms{};

    /// Chooses the most nearly linear form in which each parameter that `isHeld` can be fixed by fixing one coordinate.
    [[nodiscard]] static Coordinates around(const Parameters& parameters, const std::array<bool, slopeCount>& isHeld,
                                            double referenceTime);

    [[nodiscard]] RateForm formOf(Rate rate) const { return forms.at(rate / partsOfRate); }
    [[nodiscard]] Vector of(const Parameters& parameters) const;
    [[nodiscard]] Parameters at(const Vector& coordinates) const;
    /// Two Jacobians with respect to the coordinates. `toSlopes` is that of the basis coefficients in which a pass
    /// takes its derivatives, and `toParameters` that of the model's parameters.
    [[nodiscard]] Square toSlopes(const Parameters& parameters) const;
    [[nodiscard]] Square toParameters(const Parameters& parameters) const;
};

} // namespace warpfit::xpcs

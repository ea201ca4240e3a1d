#pragma once

#include "core/analyses/xpcs/tasks/projection.h"

namespace warpfit::xpcs {

/// What stands in the place of a rate's amplitude and offset. The exponent and phi0 always stand for themselves.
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

    /// The straightest in which each parameter that `isHeld` is held by holding one coordinate.
    [[nodiscard]] static Coordinates around(const Parameters& parameters, const std::array<bool, slopeCount>& isHeld,
                                            double referenceTime);

    [[nodiscard]] RateForm formOf(Rate rate) const { return forms.at(rate / partsOfRate); }
    [[nodiscard]] Vector of(const Parameters& parameters) const;
    [[nodiscard]] Parameters at(const Vector& coordinates) const;
    /// The derivatives, in the coordinates, of the amounts of a pass's slopes; and of the parameters.
    [[nodiscard]] Square toSlopes(const Parameters& parameters) const;
    [[nodiscard]] Square toParameters(const Parameters& parameters) const;
};

} // namespace warpfit::xpcs

#pragma once

#include "core/analyses/xpcs/settings/fit_spec.h"
#include "core/analyses/xpcs/tasks/projection.h"
#include "core/solvers/prior.h"

namespace warpfit::xpcs {

/// Which coordinates replace a rate's amplitude and offset. The exponent and phi0 are always their own coordinates.
enum class RateForm : std::uint8_t {
    Natural,
    Pivoted, ///< the amplitude at the reference time
    Bent,    ///< how much the rate changes over the window, and its mean there
};

/// Where a job limits a rate's amplitude or offset, a bent rate's exponent keeps its sign and stays this far from 0.
constexpr double minExponent = 1e-5;

/// Coordinates in which a fit is nearly linear.
class Coordinates {
public:
    using Held = std::array<bool, slopeCount>;

    /// Both rates begin in their natural form.
    explicit Coordinates(const Experiment& experiment);

    /// Chooses the most nearly linear form in which each parameter that `isHeld` can be fixed by fixing one coordinate.
    [[nodiscard]] static Coordinates around(const Parameters& parameters, const Held& isHeld, const FitSpec& spec,
                                            const Experiment& experiment);

    [[nodiscard]] RateForm formOf(Rate rate) const { return m_forms.at(rate / partsOfRate); }
    void setForm(Rate rate, RateForm form) { m_forms.at(rate / partsOfRate) = form; }
    /// Gives less weight to the frames in which the rates of a fit are high, since those say less of them.
    void weighBy(const Parameters& fit, const Experiment& experiment);
    /// Whether a parameter is its own coordinate.
    [[nodiscard]] bool isOwn(int index) const;
    [[nodiscard]] double referenceTime() const { return m_referenceTime; }

    [[nodiscard]] Vector of(const Parameters& parameters) const;
    [[nodiscard]] Parameters at(const Vector& coordinates) const;
    /// Two Jacobians with respect to the coordinates. `toSlopes` is that of the basis coefficients in which a pass
    /// takes its derivatives, and `toParameters` that of the model's parameters.
    [[nodiscard]] Square toSlopes(const Parameters& parameters) const;
    [[nodiscard]] Square toParameters(const Parameters& parameters) const;
    /// For a bent rate, ln|∂(a, b)/∂coordinates| and its derivative with respect to the exponent.
    [[nodiscard]] Sloped logJacobian(Rate rate, double exponent) const;

private:
    static constexpr int nodeCount = 16;

    /// The weighted mean and SD of φ over the window, with their derivatives with respect to the exponent.
    struct Moments {
        Sloped mean;
        Sloped sd;
    };

    [[nodiscard]] Moments momentsOf(Rate rate, double exponent) const;
    /// The Jacobian of (a, b, exponent) with respect to a bent rate's coordinates.
    [[nodiscard]] Eigen::Matrix3d toBent(Rate rate, double b, double exponent) const;

    double m_referenceTime;
    std::array<RateForm, 2> m_forms{};
    std::array<double, nodeCount> m_logTimes{};
    std::array<Eigen::Array<double, nodeCount, 1>, 2> m_weights; ///< by rate
};

} // namespace warpfit::xpcs

#pragma once

// A parameter's prior, and the transformation that removes its bounds, for both devices.
//
// The sampler works on an unconstrained ("free") value u, from which the parameter x is
//       x = u                                          with no bound,
//       x = bound ± exp(u)                             with one bound,
//       x = bound ± knee·ln(1 + exp(u))                with one bound and a knee (softplus),
//       x = lower + (upper − lower)/(1 + exp(−u))      with two bounds.
//
// The log density of u is ln p(x) + ln|dx/du|. Constant terms are left out, including the normalisation of a truncated
// prior, since they do not affect sampling. Every value comes with its analytic derivative.

#include "core/math/double_lanes.h"

namespace warpfit {

enum class PriorFamily : std::uint8_t {
    Normal,
    LogNormal,
    HalfNormal,
    Uniform,
    LogUniform,
    Exponential,
    Gamma,
    StudentT,
};

/// A value with its derivative.
struct Sloped {
    double value = 0;
    double slope = 0;
};

struct BoundedPrior {
    PriorFamily family = PriorFamily::Uniform;
    double a = 0; ///< the arguments, as they are written
    double b = 0;
    double c = 0;
    double lower = -unbounded; ///< the bounds lie within the family's support
    double upper = unbounded;
    /// If this is above 0, a parameter with one bound has a softplus scale, which is logarithmic within about this
    /// distance of the bound and linear beyond. On a log scale, an offset that is correlated with other parameters
    /// would bend the posterior.
    double knee = 0;

    /// The log density at x, up to a constant, and its derivative.
    [[nodiscard]] WARPFIT_HOST_DEVICE Sloped logDensity(double x) const
    {
        switch (family) {
        case PriorFamily::Normal:
            return normal(x);
        case PriorFamily::LogNormal: {
            const double logarithm = ::log(x);
            const double z = (logarithm - a) / b;
            return {-0.5 * z * z - logarithm, -(z / b + 1) / x};
        }
        case PriorFamily::HalfNormal:
            return {-0.5 * square(x / a), -x / (a * a)};
        case PriorFamily::LogUniform:
            return {-::log(x), -1 / x};
        case PriorFamily::Exponential:
            return {-a * x, -a};
        case PriorFamily::Gamma:
            return {(a - 1) * ::log(x) - b * x, (a - 1) / x - b};
        case PriorFamily::StudentT: {
            const double z = (x - b) / c;
            return {-0.5 * (a + 1) * ::log1p(z * z / a), -(a + 1) * z / (c * (a + z * z))};
        }
        default:
            return {};
        }
    }

    struct Freed {
        Sloped parameter;
        Sloped logDensity; ///< of the free value, Jacobian included
    };

    /// Whether the free value is the parameter's logarithm.
    [[nodiscard]] WARPFIT_HOST_DEVICE bool isLogarithmic() const
    {
        return lower == 0 && upper == unbounded && knee <= 0;
    }

    /// The parameter for a value on its free scale: itself, the log of its distance from one bound, or a logit.
    [[nodiscard]] WARPFIT_HOST_DEVICE Freed at(double free) const
    {
        if (family == PriorFamily::LogNormal && isLogarithmic()) {
            const double x = ::exp(free);
            return {{x, x}, normal(free)};
        }
        Sloped x{free, 1};
        Sloped logJacobian;
        if (isFinite(lower) && isFinite(upper)) {
            const double odds = ::exp(-::fabs(free));
            const double share = odds / (1 + odds); // the fraction of the range from the nearer bound
            const double distance = (upper - lower) * share;
            x = {free < 0 ? lower + distance : upper - distance, distance * (1 - share)};
            logJacobian = {::log(share * (1 - share)), free < 0 ? 1 - 2 * share : 2 * share - 1};
        } else if (isFinite(lower) || isFinite(upper)) {
            Sloped distance;
            if (knee > 0) {
                const double odds = ::exp(-::fabs(free));
                const double share = (free < 0 ? odds : 1) / (1 + odds);
                distance = {knee * (max(free, 0) + ::log1p(odds)), knee * share};
                logJacobian = {::log(distance.slope), 1 - share};
            } else {
                distance.value = distance.slope = ::exp(free);
                logJacobian = {free, 1};
            }
            x = isFinite(lower) ? Sloped{lower + distance.value, distance.slope}
                                : Sloped{upper - distance.value, -distance.slope};
        }
        const Sloped density = logDensity(x.value);
        return {x, {density.value + logJacobian.value, density.slope * x.slope + logJacobian.slope}};
    }

    /// The inverse of `at`; not finite on or beyond a bound.
    [[nodiscard]] WARPFIT_HOST_DEVICE double freeValue(double x) const
    {
        if (isFinite(lower) && isFinite(upper))
            return ::log((x - lower) / (upper - x));
        if (!isFinite(lower) && !isFinite(upper))
            return x;
        const double distance = isFinite(lower) ? x - lower : upper - x;
        return knee > 0 ? distance / knee + ::log(-::expm1(-distance / knee)) : ::log(distance);
    }

private:
    [[nodiscard]] WARPFIT_HOST_DEVICE Sloped normal(double x) const
    {
        const double inverse = 1 / b;
        const double z = (x - a) * inverse;
        return {-0.5 * z * z, -z * inverse};
    }
};

} // namespace warpfit

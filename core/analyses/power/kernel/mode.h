#pragma once

#include "core/analyses/power/kernel/density.h"

namespace warpfit::power {

constexpr int nothingHeld = -1;

/// A mode of the posterior, over all coefficients or with one held.
template <class V>
struct Mode {
    Coefficients<V> beta;
    Curvature<V> at; ///< before the last step, which was negligible
    V heldSlope;     ///< of the log posterior in the held coefficient
    MaskOf<V> converged;
};

/// Newton's method from `start`, for the lanes in `active`.
template <class V>
WARPFIT_NOINLINE Mode<V> findMode(const Density<V>& density, const Coefficients<V>& start, int held, MaskOf<V> active)
{
    Mode<V> mode;
    mode.beta = start;
    Coefficients<V> point = start; // which stays put in a finished lane, so that its curvature does too
    for (int iteration = 0; iteration < 60; ++iteration) {
        spend(5000);
        density.findCurvature(point, mode.at);
        Coefficients<V> gradient = mode.at.gradient;
        Hessian<V> hessian = mode.at.steering;
        if (held != nothingHeld) {
            gradient[held] = V(0.0F);
            hessian.isolate(held, everyLane<V>(true));
        }
        const Coefficients<V> step = Factors<V>(hessian).solve(gradient);
        active = active && !(dot(step, gradient) < V(1e-5F));

        // Far from the mode a logarithmic coefficient's likelihood is nearly straight. A shrinking limit keeps steps
        // from swinging for ever.
        const V limit(iteration < 8 ? 2.0F : 16 / static_cast<float>(iteration));
        V longest = limit;
        for (int i = 0; i < coefficientCount; ++i)
            longest = i == LogSigma || density.model().family != Family::Linear ? max(longest, abs(step[i])) : longest;
        const V share = limit / longest;
        for (int i = 0; i < coefficientCount; ++i)
            mode.beta[i] = fma(share, step[i], point[i]);
        if (held != nothingHeld) {
            mode.heldSlope = mode.at.gradient[held];
            for (int i = 0; i < coefficientCount; ++i)
                mode.heldSlope -= mode.at.exact(held, i) * step[i];
        }
        if (!any(active))
            break;
        point = select(active, mode.beta, point);
    }
    mode.converged = !active;
    return mode;
}

} // namespace warpfit::power

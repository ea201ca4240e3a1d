#pragma once

// Finds a mode of the posterior by Newton's method, over all coefficients or with one held fixed.
//
// Each step is H⁻¹g, where g is the gradient of the log posterior and H is `Curvature::steering`, a positive definite
// substitute for the negated Hessian. A lane has converged once gᵀH⁻¹g < 10⁻⁵, that is, once the step is shorter than
// about 0.003 posterior SDs. Steps are scaled down so that no coefficient on a log or logit scale moves by more than 2,
// or by more than 16/k from iteration k = 8 on. The tolerance, these limits and the maximum of 60 iterations are tuning
// choices.

#include "core/analyses/power/kernel/posterior/density.h"

namespace warpfit::power {

constexpr int nothingHeld = -1;

/// A mode of the posterior, over all coefficients or with one held.
template <class V>
struct Mode {
    Coefficients<V> beta;
    Curvature<V> at; ///< evaluated before the last step, which was negligible
    V heldSlope;     ///< the log posterior's derivative in the held coefficient
    MaskOf<V> converged;
};

/// Newton's method from `start`, for the lanes in `active`.
template <class V>
WARPFIT_NOINLINE Mode<V> findMode(const Density<V>& density, const Coefficients<V>& start, int held, MaskOf<V> active)
{
    Mode<V> mode;
    mode.beta = start;
    Coefficients<V> point = start; // fixed once a lane has converged, so that its curvature is too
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

        // Far from the mode, the log likelihood is nearly linear in a coefficient on a log scale, so Newton steps
        // overshoot. A shrinking limit keeps them from oscillating for ever.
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

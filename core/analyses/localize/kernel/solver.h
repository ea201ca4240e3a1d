#pragma once

// Maximises a spot's likelihood by Fisher scoring with the full information matrix, within box bounds. With the
// gradient g and information I of likelihood.h, and the excess noise factor F:
//   step s = I⁻¹·g,   its length in standard errors = √(sᵀg/F),   error of θᵢ = √(F·(I⁻¹)ᵢᵢ).
// The errors are the Cramér-Rao bounds (Smith et al. 2010). Parameters that press against a bound are left out of the
// step. From the third iteration on, the step is scaled by a secant estimate of the best step length, limited to
// between 0.1 and 2 (10 after eight iterations). One step may move the spot by at most a pixel, a width by 40%, z by
// half the depth of focus, and the photons by +4 or −2/3 times (N + 10). The background may fall at most tenfold.
//
// The fit has converged when the step's length is below tolerance·(1 − ρ)², where ρ ≤ 0.9 is the ratio of the last two
// lengths and the tolerance is quartered after three iterations, or when it is below 0.04·tolerance. The information is
// recomputed at the final point if the last step may have changed the photons by over 0.3%. All these limits are tuning
// choices; docs/localize.md gives the accuracy that the tests require of them.

#include "core/analyses/localize/kernel/likelihood.h"
#include "core/math/launch_budget.h"

namespace warpfit::localize {

template <class V, PsfModel model>
struct SpotFit {
    Parameters<V, model> value;
    Parameters<V, model> error; ///< the Cramér-Rao bound
    V iterations;
    MaskOf<V> converged;
    MaskOf<V> regular; ///< whether the information could be inverted
};

namespace detail {

/// The scoring step, holding fixed each parameter that is on a bound and that the gradient, or else the step itself,
/// would push beyond it. Clipping such a step afterwards would leave the other parameters off course.
template <class V, int count>
WARPFIT_HOST_DEVICE SmallVector<V, count> boundedStep(Score<V, count> score, const SmallVector<V, count>& theta,
                                                      const FitOptions& options)
{
    const auto hold = [&](const SmallVector<V, count> pull) {
        MaskOf<V> anyHeld = everyLane<V>(false);
        WARPFIT_UNROLL
        for (int i = 0; i < count; ++i) {
            const MaskOf<V> held = (theta[i] <= V(options.lower[i]) && pull[i] < V(0.0F)) ||
                                   (theta[i] >= V(options.upper[i]) && pull[i] > V(0.0F));
            score.gradient[i] = select(held, V(0.0F), score.gradient[i]);
            score.information.isolate(i, held);
            anyHeld = anyHeld || held;
        }
        return any(anyHeld);
    };
    hold(score.gradient);
    const SmallVector<V, count> step = Cholesky<V, count>(score.information).solve(score.gradient);
    return hold(step) ? Cholesky<V, count>(score.information).solve(score.gradient) : step;
}

/// The largest multiple of `step`, up to `share`, that stays within the trust region. The limits on photons and widths
/// are relative, so that any brightness can be reached in a few steps.
template <PsfModel model, class V>
WARPFIT_HOST_DEVICE V trustedShare(const Parameters<V, model>& theta, const Parameters<V, model>& step, V share,
                                   const Psf& psf)
{
    V excess = max(abs(step[X]), abs(step[Y]));
    excess = max(excess, max(V(0.25F) * step[Photons], V(-1.5F) * step[Photons]) / (theta[Photons] + V(10.0F)));
    WARPFIT_UNROLL
    for (int i = Shape; i < parametersOf<model>; ++i) {
        const V limit = model == PsfModel::Astigmatic ? V(0.5F * psf.alongX.depthNm) : V(0.4F) * theta[i];
        excess = max(excess, abs(step[i]) / limit);
    }
    return share / max(share * excess, V(1.0F));
}

template <PsfModel model, class V>
WARPFIT_HOST_DEVICE void setErrors(SpotFit<V, model>& fit, const SymmetricMatrix<V, parameterCount(model)>& information,
                                   float excessNoise)
{
    const Cholesky<V, parameterCount(model)> factors(information);
    fit.regular = factors.isPositive();
    WARPFIT_UNROLL
    for (int i = 0; i < parametersOf<model>; ++i) {
        fit.error[i] = sqrt(V(excessNoise) * factors.inverseDiagonal(i));
        fit.regular = fit.regular && isFinite(fit.error[i]) && isFinite(fit.value[i]);
    }
}

} // namespace detail

/// Fits the lanes in `wanted`, from `theta`.
template <PsfModel model, class V>
WARPFIT_HOST_DEVICE SpotFit<V, model> fitSpot(const Region<V>& region, Parameters<V, model> theta, MaskOf<V> wanted,
                                              const FitOptions& options, float excessNoise)
{
    constexpr int count = parameterCount(model);
    auto information = SymmetricMatrix<V, count>::zero();
    auto move = Parameters<V, model>::filled(V(0.0F));
    V slopeBefore(0.0F); // the directional derivative along the last move, at its start
    V share(1.0F);       // the last move as a multiple of its scoring step
    V distance(0.0F);    // the length of the last scoring step, in standard errors
    V iterations(0.0F);
    MaskOf<V> active = wanted;

    for (int iteration = 1; iteration <= options.maxIterations && any(active); ++iteration) {
        spend(region.width * region.height + 50, 100);
        const Score<V, count> score = scoreAt<model>(region, options.psf, theta);
        const Parameters<V, model> step = detail::boundedStep(score, theta, options);
        const V length = sqrt(max(dot(step, score.gradient), V(0.0F)) * V(1 / excessNoise));

        // For a dim spot the true curvature differs from the information, so full steps oscillate or converge slowly.
        // The directional derivatives at both ends of the last move give a secant estimate of the right step length.
        const V fall = max(slopeBefore - dot(move, score.gradient), V(0.1F) * slopeBefore + V(1e-30F));
        const V proposed =
            iteration > 2 ? clamp(share * slopeBefore / fall, V(0.1F), V(iteration > 8 ? 10.0F : 2.0F)) : V(1.0F);
        share = detail::trustedShare<model>(theta, step, proposed, options.psf);

        Parameters<V, model> next;
        WARPFIT_UNROLL
        for (int i = 0; i < count; ++i) {
            const V least = i == Background ? max(V(0.1F) * theta[i], V(options.lower[i])) : V(options.lower[i]);
            next[i] = clamp(fma(share, step[i], theta[i]), least, V(options.upper[i]));
            move[i] = next[i] - theta[i];
        }
        slopeBefore = dot(move, score.gradient);

        // When steps shrink slowly, the remaining distance is much more than the last step. A fit that has needed many
        // iterations lies along a ridge, where one fast step may hide slow ones, so its tolerance is tighter.
        const float tolerance = options.tolerance * (iteration > 3 ? 0.25F : 1.0F);
        const V shrinking = iteration > 1 ? min(length / (distance + V(1e-30F)), V(0.9F)) : V(0.9F);
        const MaskOf<V> done =
            length < V(tolerance) * square(V(1.0F) - shrinking) || length < V(0.04F * options.tolerance);
        theta = select(active, next, theta);
        information.triangle = select(active, score.information.triangle, information.triangle);
        distance = select(active, length, distance);
        iterations = select(active, V(static_cast<float>(iteration)), iterations);
        active = active && !done && isFinite(length);
    }

    SpotFit<V, model> fit{theta, theta, iterations, !active, wanted};
    detail::setErrors(fit, information, excessNoise);
    // The information was computed before the last step. That matters only if the fit did not converge, or the step
    // could have changed the photon count noticeably.
    const MaskOf<V> stale = wanted && (active || distance * fit.error[Photons] > V(0.003F) * theta[Photons]);
    if (any(stale)) {
        const auto fresh = scoreAt<model>(region, options.psf, theta).information;
        information.triangle = select(stale, fresh.triangle, information.triangle);
        detail::setErrors(fit, information, excessNoise);
    }
    return fit;
}

} // namespace warpfit::localize

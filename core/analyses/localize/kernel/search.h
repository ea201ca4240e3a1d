#pragma once

// A multi-start search for the highest maximum of the likelihood, which for a faint spot has several, both across the
// region and in z. Every spot is first fitted from its peak. Then:
//
// 1. If that fit did not converge, or its photon count is under 6 standard errors, it is repeated from the region's
// centre and from the four points (±1, ±1) pixels from it. Spots that were detected in a movie skip this step.
//
// 2. In the astigmatic model, if the fit did not converge or the error of z is at least 0.15 of the depth of focus, it
// is repeated from z = 0 and z = ±(|focus| + 0.75·depth).
//
// A converged attempt replaces the best fit if it lowers the deviance by more than 0.01, or if it is less than 0.01
// worse than a fit that did not converge. All these numbers are tuning choices. docs/localize.md tabulates how often
// the search ends on a lower maximum than a fit started from the truth.

#include "core/analyses/localize/kernel/solver.h"
#include "core/analyses/localize/kernel/start.h"

namespace warpfit::localize {

template <class V, PsfModel model>
struct JudgedFit {
    SpotFit<V, model> fit;
    GoodnessOfFit<V> misfit;

    /// Takes the lanes of `other` that are among `tried` and fit better.
    WARPFIT_HOST_DEVICE void improve(const JudgedFit& other, MaskOf<V> tried)
    {
        const V gainNeeded = select(fit.converged, V(0.01F), V(-0.01F));
        const MaskOf<V> better = tried && other.fit.converged && misfit.deviance - other.misfit.deviance > gainNeeded;
        fit = {select(better, other.fit.value, fit.value), select(better, other.fit.error, fit.error),
               select(better, other.fit.iterations, fit.iterations), better || fit.converged,
               (better && other.fit.regular) || (!better && fit.regular)};
        misfit = {select(better, other.misfit.deviance, misfit.deviance),
                  select(better, other.misfit.chi2, misfit.chi2)};
    }

    /// Whether the fit did not converge, or found so few photons that the peak could be noise.
    [[nodiscard]] WARPFIT_HOST_DEVICE MaskOf<V> isFaint() const
    {
        return !(fit.converged && fit.value[Photons] > V(6.0F) * fit.error[Photons]);
    }
};

namespace detail {

/// The numbers of extra starts: four positions around the region's centre, the centre itself, and three depths.
constexpr int placesTried = 5;
constexpr int depthsTried = 3;

template <class V>
WARPFIT_HOST_DEVICE Position<V> placeToTry(const Region<V>& region, int number)
{
    const float reach = number < placesTried - 1 ? 1.0F : 0.0F;
    return {V(0.5F * static_cast<float>(region.width) + (number % 2 == 0 ? -reach : reach)),
            V(0.5F * static_cast<float>(region.height) + (number / 2 == 0 ? -reach : reach))};
}

} // namespace detail

/// Fits from `peak`. A faint spot is fitted again from around the centre, since regions are normally cut with the spot
/// there. A poorly determined z is fitted again from both sides of the focus and from the focus itself.
template <PsfModel model, class V>
WARPFIT_HOST_DEVICE JudgedFit<V, model> bestFit(const Region<V>& region, Position<V> peak, MaskOf<V> wanted,
                                                const FitTask& task)
{
    const FitOptions& options = task.options;
    constexpr int retries = detail::placesTried + (model == PsfModel::Astigmatic ? detail::depthsTried : 0);
    JudgedFit<V, model> best{};
    Parameters<V, model> start{};
    MaskOf<V> tried = wanted;
    // One loop makes all the attempts, so that the solver is compiled once. A spot that was detected in a frame is not
    // tried at other positions.
    for (int retry = -1; retry < retries; retry = retry < 0 && task.cutFromFrames ? detail::placesTried : retry + 1) {
        if (retry == 0)
            tried = wanted && best.isFaint();
        if constexpr (model == PsfModel::Astigmatic) {
            const DefocusCurve& curve = options.psf.alongX;
            if (retry == detail::placesTried) {
                tried = wanted && !(best.fit.converged && best.fit.error[Shape] < V(0.15F * curve.depthNm));
                start = select(best.fit.converged, best.fit.value, start);
            }
            if (retry >= detail::placesTried) {
                const float side = static_cast<float>(retry - detail::placesTried - 1);
                start[Shape] = V(clamp(side * (abs(curve.focusNm) + 0.75F * curve.depthNm), options.lower[Shape],
                                       options.upper[Shape]));
            }
        }
        if (retry >= 0 && !any(tried))
            continue;
        if (retry < detail::placesTried)
            start = select(tried, startOf<model>(region, retry < 0 ? peak : detail::placeToTry(region, retry), options),
                           start);
        const SpotFit<V, model> fit = fitSpot<model>(region, start, tried, options, task.camera.excessNoise);
        const JudgedFit<V, model> attempt{fit, misfitAt<model>(region, options.psf, fit.value)};
        if (retry < 0)
            best = attempt;
        else
            best.improve(attempt, tried);
    }
    return best;
}

} // namespace warpfit::localize

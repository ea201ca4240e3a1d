#pragma once

// The posterior probability on each side of a margin, for one parameter with a t prior and a t likelihood, however
// unequal their widths and however far apart they are:
//   p(θ) ∝ t_ν((θ − estimate)/error) · t_ν₀((θ − location)/scale).
//
// This density can have two modes. Ten steps of the EM algorithm, which treats each t as a scale mixture of normals,
// are taken from the estimate and ten from the prior's location. The line is split halfway between the two results, and
// each part is integrated outward from its mode after the substitution θ = mode ± width·sinh(u). The rule is 8-point
// Gauss-Legendre, on panels at most 1 long in u, one of which ends at the margin. An unbounded side stops when the
// integrand falls below 10⁻⁷ of the mass so far.
//
// The numbers of steps and nodes, the panel length and the cut-off are tuning choices.

#include "core/analyses/power/kernel/design.h"
#include "core/math/distributions.h"
#include "core/math/gauss_legendre.h"

namespace warpfit::power {

/// The log of Student's t density at `z`, up to a constant. `degrees` may be infinite.
template <class V>
WARPFIT_HOST_DEVICE V logStudent(V z, float degrees)
{
    if (degrees == infinity)
        return V(-0.5F) * z * z;
    return V(-0.5F * (degrees + 1)) * log1p(z * z * V(1 / degrees));
}

/// The precision of the normal, with the same centre, whose log density has the same slope as this t's at `offset` from
/// the centre.
template <class V>
WARPFIT_HOST_DEVICE V matchingPrecision(V offset, V scale, float degrees)
{
    if (degrees == infinity)
        return V(1.0F) / (scale * scale);
    return V(degrees + 1) / fma(V(degrees) * scale, scale, offset * offset);
}

/// So many degrees of freedom that a t is normal to the precision of a float.
constexpr float asGoodAsNormal = 1e12F;

/// A likelihood that is a Student t.
template <class V>
struct Estimate {
    V value;
    V error;
    V degrees;

    [[nodiscard]] WARPFIT_HOST_DEVICE V logLikelihood(V offset) const
    {
        return V(-0.5F) * (degrees + V(1.0F)) * log1p(offset * offset / (degrees * error * error));
    }
};

template <class V>
struct Integral {
    Tails<V> tails;
    V logMass; ///< the log integral of prior × likelihood, each scaled to 1 at its centre
};

namespace detail {

/// A mode of the posterior. Its offsets from both centres are kept, because the smaller may be below the float
/// precision of the larger.
template <class V>
struct Summit {
    V fromEstimate;
    V fromPrior;
    V width;
};

/// Finds a mode by the EM algorithm, starting from the estimate or from the prior's location.
template <class V>
WARPFIT_HOST_DEVICE Summit<V> climb(const Estimate<V>& estimate, const Prior& prior, bool startAtPrior)
{
    const V apart = estimate.value - V(prior.location);
    Summit<V> mode{startAtPrior ? -apart : V(0.0F), startAtPrior ? V(0.0F) : apart, V(0.0F)};
    for (int step = 0;; ++step) {
        const V data =
            (estimate.degrees + V(1.0F)) / fma(estimate.degrees, square(estimate.error), square(mode.fromEstimate));
        const V belief = matchingPrecision(mode.fromPrior, V(prior.scale), prior.degrees);
        const V variance = V(1.0F) / (data + belief);
        if (step == 10)
            return {mode.fromEstimate, mode.fromPrior, sqrt(variance)};
        mode = {-apart * (belief * variance), apart * (data * variance), V(0.0F)};
    }
}

template <class V>
WARPFIT_HOST_DEVICE V inverseSinh(V x)
{
    const V size = min(abs(x), V(1e18F));
    const V value = log(size + sqrt(fma(size, size, V(1.0F))));
    return select(x < V(0.0F), -value, value);
}

/// Adds to `mass` the integral from `mode` to `reach` widths away in `direction` (±1). With an infinite reach it stops
/// once the rest is negligible. The substitution makes both narrow peaks and heavy tails smooth in u.
template <class V, class LogDensity>
WARPFIT_HOST_DEVICE void integrateSide(Tails<V>& mass, const Summit<V>& mode, V direction, V reach, V toMargin,
                                       MaskOf<V> active, const LogDensity& logDensity)
{
    const MaskOf<V> isOuter = reach >= V(infinity);
    const V end = inverseSinh(reach);
    const V cut = inverseSinh(direction * toMargin / mode.width);
    V start(0.0F);
    active = active && end > V(0.0F);
    while (any(active)) {
        spend(1500);
        const MaskOf<V> beforeMargin = start < cut;
        const V stop = min(min(start + V(1.0F), end), select(beforeMargin, cut, end));
        V panel(0.0F);
        V last(0.0F);
        forEachGaussNode<8>([&](float node, float weight) {
            const V grown = exp(fma(stop - start, V(node), start));
            const V shrunk = V(1.0F) / grown;
            const V offset = direction * mode.width * V(0.5F) * (grown - shrunk);
            last = mode.width * (grown + shrunk) *
                   exp(clamp(logDensity(mode.fromEstimate + offset, mode.fromPrior + offset), V(-60.0F), V(60.0F)));
            panel = fma(V(weight), last, panel);
        });
        panel = panel * (stop - start);
        const MaskOf<V> above = select(beforeMargin, -direction, direction) > V(0.0F);
        mass.above += select(active && above, panel, V(0.0F));
        mass.below += select(active && !above, panel, V(0.0F));
        start = select(active, stop, start);
        active = active && start < end && (!isOuter || last > V(1e-7F) * (mass.above + mass.below));
    }
}

} // namespace detail

/// Integrates the posterior on each side of `margin`, in the lanes that are `wanted`.
template <class V>
WARPFIT_NOINLINE Integral<V> integratePosterior(const Estimate<V>& estimate, const Prior& prior, float margin,
                                                MaskOf<V> wanted)
{
    using namespace detail;
    const auto logPosterior = [&](V fromEstimate, V fromPrior) {
        return estimate.logLikelihood(fromEstimate) + logStudent(fromPrior * V(1 / prior.scale), prior.degrees);
    };
    const Summit<V> modes[] = {climb(estimate, prior, false), climb(estimate, prior, true)};
    const V highest = max(logPosterior(modes[0].fromEstimate, modes[0].fromPrior),
                          logPosterior(modes[1].fromEstimate, modes[1].fromPrior));

    const MaskOf<V> nearPrior = abs(modes[0].fromPrior) < abs(modes[0].fromEstimate);
    const V gap =
        select(nearPrior, modes[1].fromPrior - modes[0].fromPrior, modes[1].fromEstimate - modes[0].fromEstimate);
    const V towardsSecond = select(gap < V(0.0F), V(-1.0F), V(1.0F));
    Tails<V> mass{V(0.0F), V(0.0F)};
    for (int side = 0; side < 4; ++side) { // outward and inward from the first, inward and outward from the second
        const Summit<V>& mode = modes[side / 2];
        const V toMargin =
            select(abs(mode.fromPrior) < abs(mode.fromEstimate), V(margin - prior.location) - mode.fromPrior,
                   V(margin) - estimate.value - mode.fromEstimate);
        const V reach = side == 0 || side == 3 ? V(infinity) : V(0.5F) * abs(gap) / mode.width;
        integrateSide(mass, mode, side % 2 == 0 ? -towardsSecond : towardsSecond, reach, toMargin, wanted,
                      [&](V fromEstimate, V fromPrior) { return logPosterior(fromEstimate, fromPrior) - highest; });
    }
    const V total = mass.below + mass.above;
    return {{mass.below / total, mass.above / total}, highest + log(V(0.5F) * total)};
}

} // namespace warpfit::power

#pragma once

// A molecule beyond the calibration's range has a shape that the PSF cannot take. It is fitted as several lobes, or
// only a bright patch of it is, and those come out at any depth. A fit in 3-D is taken for such a lobe if
// - a neighbour of its group is near the same end of the range as it is;
// - it is fainter than a molecule within 15 pixels that is at an end, or has under a third of the photons of one that
//   is near an end;
// - it and a neighbour are in the same outer quarter of the range, and they miss the data by over 0.04 in χ² for
//   each photon of the brightest; or
// - it stands on a hill of light that no molecule explains, and has under a third of that hill's photons in its box.
// These numbers are tuning choices.

#include "core/analyses/localize/kernel/joint/neighbourhood.h"

namespace warpfit::localize {
namespace detail {

constexpr float lobeReach = 15;
constexpr float deepShare = 0.25F;
constexpr float lobeShare = 1.0F / 3;

/// The mean of the light that no other molecule explains, in the window's pixels outside `box`. NaN if it has none.
template <class V>
WARPFIT_NOINLINE float lightAround(const Window<V> window, const PixelBox& box)
{
    using Plane = typename Window<V>::Plane;
    V light(0.0F);
    V pixels(0.0F);
    for (int column = 0; column < window.pitch(); column += Lanes<V>::width) {
        const V x = window.columns(column);
        const V beside = oneWhere<V>(x < V(static_cast<float>(box.left)) || x >= V(static_cast<float>(box.right)));
        for (int y = window.box().top, at = column; y < window.box().bottom; ++y, at += window.pitch()) {
            const V used = window.load(Plane::Used, at) * (y < box.top || y >= box.bottom ? V(1.0F) : beside);
            light = fma(used, window.load(Plane::Data, at) - window.load(Plane::Rest, at), light);
            pixels += used;
        }
    }
    return Lanes<V>::total(light) / Lanes<V>::total(pixels);
}

} // namespace detail

/// `group` starts with the centre of `around`, whose own box is `box`. This may open the fit's window anew.
template <class V, class PsfType>
WARPFIT_NOINLINE bool isLobe(const FitOptions& options, GroupFit<V, PsfType>& fit, Neighbourhood<V, PsfType>& around,
                             const Group& group, const PixelBox& box, float chi2)
{
    const Molecule& own = group[0];
    const float photons = own.value[Photons];
    const auto outshines = [&](const Molecule& other) {
        const bool isAtEnd = other.value[Shape] <= options.lower[Shape] || other.value[Shape] >= options.upper[Shape];
        return around.endOfRange(other) != 0 && photons < (isAtEnd ? 1 : detail::lobeShare) * other.value[Photons];
    };
    bool isOne = false;
    bool hasDeepNeighbour = false;
    float brightest = photons;
    for (int i = 1; i < group.count; ++i) {
        isOne = isOne || around.endOfRange(own) * around.endOfRange(group[i]) > 0 || outshines(group[i]);
        hasDeepNeighbour =
            hasDeepNeighbour ||
            around.endOfRange(own, detail::deepShare) * around.endOfRange(group[i], detail::deepShare) > 0;
        brightest = max(brightest, group[i].value[Photons]);
    }
    around.forEachNear([&](int, const Molecule& other) {
        isOne = isOne || (&other != &around.centre() && other.squaredDistanceTo(own) <= square(detail::lobeReach) &&
                          outshines(other));
    });
    const auto pixels = static_cast<float>(box.width() * box.height());
    isOne = isOne || (hasDeepNeighbour && chi2 > pixels + 3 * sqrt(2 * pixels) + 0.04F * brightest);

    const float leastHill = photons / (detail::lobeShare * pixels);
    if (isOne || group.background < leastHill)
        return isOne;
    around.chooseWithin(0);
    around.open(fit, boxAround(own, detail::lobeReach, detail::lobeReach));
    return group.background - detail::lightAround(fit.window(), box) > leastHill;
}

} // namespace warpfit::localize

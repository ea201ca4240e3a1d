#pragma once

// The last fit of a molecule, which gives its row of the table.
//
// In a movie it is fitted with all that lie within five widths, to the pixels of their boxes. A molecule that has its
// box to itself keeps the row of its lone fit. The deviance and χ² are those of its own box. The lobes of a molecule
// beyond the range of z (lobes.h) count as on the bound.
//
// A region with a spline PSF is fitted as a group of one. It starts from the centroid of the light that is above the
// mean, and from the best of five depths. If that fit does not converge, ends on a bound or leaves z vague, it is
// repeated from the focus and from each side of it, as in search.h.

#include "core/analyses/localize/kernel/joint/lobes.h"

namespace warpfit::localize {
namespace detail {

WARPFIT_HOST_DEVICE StoppingRule finalRule(const FitTask& task)
{
    constexpr int mostOnOneLaunch = 100;
    return {minOf(task.options.maxIterations, mostOnOneLaunch),
            task.camera.excessNoise * square(task.options.tolerance)};
}

/// The highest pixel of a box, or NaN if one is not finite.
WARPFIT_HOST_DEVICE float highestAduIn(const ImageBatch& images, int image, const PixelBox& box)
{
    float highest = -infinity;
    for (int y = box.top; y < box.bottom; ++y) {
        for (std::ptrdiff_t at = images.index(image, box.left, y), end = at + box.width(); at < end; ++at) {
            const float adu = images.aduAt(at);
            if (!isFinite(adu))
                return NAN;
            highest = adu > highest ? adu : highest;
        }
    }
    return highest;
}

/// The row of the first molecule of the group that was fitted last. `box` must lie within the window.
template <class V, class PsfType>
WARPFIT_NOINLINE SpotRow rowOf(const FitTask& task, GroupFit<V, PsfType>& fit, const Group& group,
                               const GroupOutcome& outcome, int image, const PixelBox& box)
{
    using Plane = typename Window<V>::Plane;
    const FitOptions& options = task.options;
    const Window<V> window = fit.window();
    SpotRow row{.iterations = static_cast<std::uint16_t>(outcome.iterations),
                .neighbours = static_cast<std::uint8_t>(group.count - 1)};
    bool isRegular = fit.factorise();
    bool isAtBound = false;
    for (int i = 0; i < maxParameters; ++i) {
        const bool isFitted = i < Shape + group[0].freeShapes;
        row.value[i] = isFitted ? (i == Background ? group.background : group[0].value[i]) : NAN;
        row.error[i] = isFitted && isRegular ? sqrt(task.camera.excessNoise * fit.varianceOf(i)) : NAN;
        isRegular = isRegular && (!isFitted || isFinite(row.error[i]));
        isAtBound =
            isAtBound || (i != Background && (row.value[i] <= fit.lowerBound(i) || row.value[i] >= fit.upperBound(i)));
    }
    row.value[X] -= static_cast<float>(box.left);
    row.value[Y] -= static_cast<float>(box.top);
    for (int i = X; i <= Y; ++i)
        isAtBound = isAtBound || row.value[i] <= options.lower[i] || row.value[i] >= options.upper[i];

    V halfDeviance(0.0F);
    V chi2(0.0F);
    V unused(0.0F);
    for (int column = 0; column < window.pitch(); column += Lanes<V>::width) {
        const V x = window.columns(column);
        const V inside = oneWhere<V>(x >= V(static_cast<float>(box.left)) && x < V(static_cast<float>(box.right)));
        for (int y = box.top; y < box.bottom; ++y) {
            const int at = (y - window.box().top) * window.pitch() + column;
            const V residual = inside * window.load(Plane::Residual, at);
            const V excess = residual * window.load(Plane::Model, at);
            chi2 = fma(excess, residual, chi2);
            halfDeviance +=
                fma(window.load(Plane::Data, at), Lanes<V>::logOfPositive(max(V(1.0F) + residual, V(1e-10F))), -excess);
            unused = fma(inside, V(1.0F) - window.load(Plane::Used, at), unused);
        }
    }
    row.deviance = max(2 * Lanes<V>::total(halfDeviance), 0.0F) / task.camera.excessNoise;
    row.chi2 = Lanes<V>::total(chi2) / task.camera.excessNoise;
    row.logP = options.chi2Tail.logAbove(row.chi2);

    if (Lanes<V>::total(unused) > 0)
        row.status = isFinite(highestAduIn(task.images, image, box)) ? SpotStatus::Saturated : SpotStatus::BadData;
    else if (!isRegular)
        row.status = SpotStatus::Singular;
    else if (isAtBound)
        row.status = SpotStatus::AtBound;
    else
        row.status = outcome.converged ? SpotStatus::Ok : SpotStatus::MaxIterations;
    return row;
}

/// The box that a spot at this molecule's place would be cut out in.
WARPFIT_HOST_DEVICE PixelBox ownBox(const FitTask& task, const Molecule& molecule)
{
    const int side = task.options.width;
    const auto corner = [side](float at, int length) {
        return clampOf(static_cast<int>(::floorf(at)) - side / 2, 0, length - side);
    };
    const int left = corner(molecule.value[X], task.images.width);
    const int top = corner(molecule.value[Y], task.images.height);
    return {left, top, left + side, top + side};
}

/// Frees the shapes that the job's model fits, and returns the window that the group needs.
template <class PsfType>
WARPFIT_HOST_DEVICE PixelBox prepareLastFit(const FitTask& task, Group& group)
{
    const Psf& psf = task.options.psf;
    PixelBox window = ownBox(task, group[0]);
    const auto freeShapes = static_cast<std::uint8_t>(parameterCount(psf.model) - Shape);
    for (int i = 0; i < group.count; ++i) {
        const float reach = PsfType::hasDepth ? 0 : 3 * group[i].value[Shape];
        window = window.unitedWith(ownBox(task, group[i])).unitedWith(boxAround(group[i], reach, reach));
        if (!PsfType::hasDepth && freeShapes + group[i].freeShapes == 0) // the search may have had another width
            group[i].value[Shape] = group[i].value[ShapeY] = psf.sigma;
        if (freeShapes > group[i].freeShapes)
            group[i].freeShapes = freeShapes;
    }
    return window;
}

/// Moves a molecule to the centroid of the light above the window's mean, under a Gaussian of 3 pixels around it.
template <class V>
WARPFIT_NOINLINE void moveToCentroid(const Window<V> window, Molecule& molecule, float mean)
{
    using Plane = typename Window<V>::Plane;
    V sums[3] = {V(0.0F), V(0.0F), V(0.0F)};
    for (int column = 0; column < window.pitch(); column += Lanes<V>::width) {
        const V x = window.columns(column) + V(0.5F - molecule.value[X]);
        for (int row = 0, at = column; row < window.box().height(); ++row, at += window.pitch()) {
            const V y(static_cast<float>(window.box().top + row) + 0.5F - molecule.value[Y]);
            const V light = max(window.load(Plane::Data, at) - window.load(Plane::Rest, at) - V(mean), V(0.0F)) *
                            window.load(Plane::Used, at) *
                            Lanes<V>::expOfModerate(max(fma(x, x, y * y) * V(-1.0F / 18), V(-20.0F)));
            sums[0] = fma(light, x, sums[0]);
            sums[1] = fma(light, y, sums[1]);
            sums[2] += light;
        }
    }
    const float light = max(Lanes<V>::total(sums[2]), 1e-6F);
    molecule.value[X] += Lanes<V>::total(sums[0]) / light;
    molecule.value[Y] += Lanes<V>::total(sums[1]) / light;
}

} // namespace detail

/// Gives the row of the molecule at `index` of a frame's cells, and its site.
template <class V, class PsfType>
WARPFIT_HOST_DEVICE void measureMolecule(const JointTask& task, GroupFit<V, PsfType>& fit, int frame,
                                         const Cells& cells, int index, Site& site, SpotRow& row)
{
    const Psf& psf = task.fit.options.psf;
    Neighbourhood<V, PsfType> around(task, frame, cells, index);
    Group group = around.chooseWithin(5);
    const Molecule own = group[0];
    const PixelBox box = detail::ownBox(task.fit, own);

    bool isAlone = own.seed >= 0 && group.count == 1 && task.seedRows[own.seed].status == SpotStatus::Ok;
    around.forEachNear([&](int other, const Molecule& molecule) {
        isAlone = isAlone && (other == index || PsfType::footprint(psf, molecule).within(box).isEmpty());
    });
    Site place;
    SpotRow found;
    if (isAlone) {
        place = task.seedSites[own.seed];
        found = task.seedRows[own.seed];
        group.background = found.value[Background];
    } else {
        around.open(fit, detail::prepareLastFit<PsfType>(task.fit, group));
        const GroupOutcome outcome = fit.fit(group, detail::finalRule(task.fit));
        const PixelBox cut = box.within(fit.window().box());
        place = {frame, cut.left, cut.top, static_cast<std::int16_t>(own.value[X]),
                 static_cast<std::int16_t>(own.value[Y])};
        found = detail::rowOf(task.fit, fit, group, outcome, frame, cut);
    }
    if constexpr (PsfType::hasDepth) {
        if (found.status == SpotStatus::Ok && isLobe(task.fit.options, fit, around, group, box, found.chi2))
            found.status = SpotStatus::AtBound;
    }
    onceForAllLanes(V(), [&] {
        site = place;
        row = found;
    });
}

/// Fits region `index` of the task with its spline PSF.
template <class V>
WARPFIT_HOST_DEVICE void fitSplineRegion(const FitTask& task, GroupFit<V, SplinePsf>& fit, int index)
{
    using Plane = typename Window<V>::Plane;
    const FitOptions& options = task.options;
    const Site site = task.sites ? task.sites[index] : Site{};
    const int image = task.cutFromFrames ? site.image : index;
    const int left = task.cutFromFrames ? site.cornerX : 0;
    const int top = task.cutFromFrames ? site.cornerY : 0;
    const PixelBox box{left, top, left + options.width, top + options.height};
    Window<V>& window = fit.window();
    window.open(task, image, task.camera.mapIndex(site.cornerX - left, site.cornerY - top), box);

    V light(0.0F);
    for (int at = 0; at < window.length(); at += Lanes<V>::width)
        light = fma(window.load(Plane::Used, at), window.load(Plane::Data, at) - window.load(Plane::Rest, at), light);
    const float mean = Lanes<V>::total(light) / max(window.usedPixels(), 1.0F);
    Molecule start{{0.5F * static_cast<float>(box.left + box.right), 0.5F * static_cast<float>(box.top + box.bottom),
                    options.lower[Photons], 0, clamp(0.0F, options.lower[Shape], options.upper[Shape])},
                   -1,
                   1};
    for (int round = 0; round < 2; ++round)
        detail::moveToCentroid(window, start, mean);
    fit.scanDepth(start);
    const float background = mean - 0.9F * start.value[Photons] / max(window.usedPixels(), 1.0F);

    SpotRow best{};
    const DefocusCurve& curve = options.psf.alongX;
    for (int retry = -1; retry < 3; ++retry) {
        Group group;
        group.background =
            clamp(max(background, 0.1F * mean + 0.01F), options.lower[Background], options.upper[Background]);
        group.add(start);
        if (retry >= 0) {
            group[0].value[Shape] = clamp(static_cast<float>(retry - 1) * (abs(curve.focusNm) + 0.75F * curve.depthNm),
                                          options.lower[Shape], options.upper[Shape]);
        }
        const GroupOutcome outcome = fit.fit(group, detail::finalRule(task));
        const SpotRow row = detail::rowOf(task, fit, group, outcome, image, box);
        if (retry < 0 || (outcome.converged && row.deviance < best.deviance - 0.01F))
            best = row;
        if (retry < 0 && best.status == SpotStatus::Ok && best.error[Shape] < 0.15F * curve.depthNm)
            break;
    }
    onceForAllLanes(V(), [&] { task.rows[index] = best; });
}

} // namespace warpfit::localize

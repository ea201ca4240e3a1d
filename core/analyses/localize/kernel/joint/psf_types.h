#pragma once

// The shapes that a molecule can have. Each type draws one into a window, with its derivatives by x, y, the photons and
// its free shapes, in that order.
//
// GaussianPsf is the model of psf.h, drawn out to 4σ. SplinePsf is a measured PSF (Li et al. 2018, doi:10.1038/
// nmeth.4661), as a cubic B-spline in x, y and z: a pixel expects N·Σ c(i, j, k)·B(u − i)·B(v − j)·B(w − k) photons,
// where u and v are its distances from the molecule in pixels, and w is z in knots. The knots are a pixel apart, so all
// pixels have the same four weights along each axis.

#include "core/analyses/localize/kernel/joint/window.h"
#include "core/analyses/localize/kernel/psf.h"

namespace warpfit::localize {

/// The rows of a window that a molecule was drawn in. Its derivatives are not written in the others.
struct RowSpan {
    int first;
    int end;
};

/// Where `draw` puts a molecule: its light is added to one plane, and its derivatives fill others, if they are wanted.
struct Canvas {
    int lightPlane;
    int firstSlope = -1;
};

template <bool isAstigmatic>
struct GaussianPsf {
    static constexpr bool hasDepth = isAstigmatic;
    /// The deviance for each photon by which a lone molecule in 3-D may miss this model.
    static constexpr float misfitPerPhoton = isAstigmatic ? 0.2F : 0;

    WARPFIT_HOST_DEVICE static Widths<float> widthsOf(const Psf& psf, const Molecule& molecule)
    {
        if constexpr (isAstigmatic)
            return {widthAt(psf.alongX, molecule.value[Shape]), widthAt(psf.alongY, molecule.value[Shape])};
        else
            return {{molecule.value[Shape], 1}, {molecule.value[ShapeY], 1}};
    }

    WARPFIT_HOST_DEVICE static PixelBox footprint(const Psf& psf, const Molecule& molecule)
    {
        const Widths<float> widths = widthsOf(psf, molecule);
        return boxAround(molecule, 4 * widths.x.sigma + 0.5F, 4 * widths.y.sigma + 0.5F);
    }

    template <class V>
    WARPFIT_HOST_DEVICE static RowSpan draw(const Psf& psf, const Molecule& molecule, const Window<V> window,
                                            Canvas canvas)
    {
        const Widths<float> widths = widthsOf(psf, molecule);
        const PixelBox box = footprint(psf, molecule).within(window.box());
        const RowSpan rows{box.top - window.box().top, box.bottom - window.box().top};
        const float photons = molecule.value[Photons];
        const int freeShapes = molecule.freeShapes;

        float* const down = window.spare();
        synchronize(V());
        for (int row = 0; row < box.height(); row += Lanes<V>::width) {
            const V edges = Lanes<V>::toFloat(Lanes<V>::sequence(box.top + row));
            const PixelShare<V> shares = sharesFrom(edges - V(molecule.value[Y]), widths.y);
            Lanes<V>::store(down + row, shares.share);
            Lanes<V>::store(down + maxWindow + row, shares.byCentre);
            Lanes<V>::store(down + 2 * maxWindow + row, shares.byShape);
        }
        synchronize(V());

        for (int column = 0; column < window.pitch(); column += Lanes<V>::width) {
            const PixelShare<V> across = sharesFrom(window.columns(column) - V(molecule.value[X]), widths.x);
            const V light = V(photons) * across.share;
            const V byX = V(photons) * across.byCentre;
            const V byWidth = V(photons) * across.byShape;
            for (int row = 0, at = rows.first * window.pitch() + column; row < box.height();
                 ++row, at += window.pitch()) {
                const V share(down[row]);
                window.store(canvas.lightPlane, at, fma(light, share, window.load(canvas.lightPlane, at)));
                if (canvas.firstSlope < 0)
                    continue;
                window.store(canvas.firstSlope, at, byX * share);
                window.store(canvas.firstSlope + 1, at, light * V(down[maxWindow + row]));
                window.store(canvas.firstSlope + 2, at, across.share * share);
                if (freeShapes == 1) {
                    window.store(canvas.firstSlope + 3, at, fma(byWidth, share, light * V(down[2 * maxWindow + row])));
                } else if (freeShapes == 2) {
                    window.store(canvas.firstSlope + 3, at, byWidth * share);
                    window.store(canvas.firstSlope + 4, at, light * V(down[2 * maxWindow + row]));
                }
            }
        }
        return rows;
    }

private:
    /// `offsets` are the distances from the centre to the pixels' first edges.
    template <class V>
    WARPFIT_HOST_DEVICE static PixelShare<V> sharesFrom(V offsets, Width<float> width)
    {
        const V inverse(1 / width.sigma);
        return shareBetween(edgeAt(offsets * inverse), edgeAt(fma(offsets, inverse, inverse)), inverse,
                            inverse * V(width.slope));
    }
};

/// The four knots around a place on one axis of a cubic B-spline.
template <class Number>
struct SplineWeights {
    int first;
    Number value[4];
    Number slope[4];

    /// `at` counts in knots, and lies between `before` and the next.
    WARPFIT_HOST_DEVICE SplineWeights(Number at, int before) : first(before - 1)
    {
        const Number t = at - static_cast<Number>(before);
        const Number s = 1 - t;
        value[0] = s * s * s / 6;
        value[1] = (4 + t * t * (3 * t - 6)) / 6;
        value[2] = (4 + s * s * (3 * s - 6)) / 6;
        value[3] = t * t * t / 6;
        slope[0] = -s * s / 2;
        slope[1] = t * (3 * t - 4) / 2;
        slope[2] = s * (4 - 3 * s) / 2;
        slope[3] = t * t / 2;
    }
};

struct SplinePsf {
    static constexpr bool hasDepth = true;
    static constexpr float misfitPerPhoton = 0.02F;

    WARPFIT_HOST_DEVICE static Widths<float> widthsOf(const Psf& psf, const Molecule& molecule)
    {
        return GaussianPsf<true>::widthsOf(psf, molecule);
    }

    WARPFIT_HOST_DEVICE static PixelBox footprint(const Psf& psf, const Molecule& molecule)
    {
        const float reach = 0.5F * static_cast<float>(psf.spline.side + 3);
        return boxAround(molecule, reach, reach);
    }

    template <class V>
    WARPFIT_HOST_DEVICE static RowSpan draw(const Psf& psf, const Molecule& molecule, const Window<V> window,
                                            Canvas canvas)
    {
        const SplineView spline = psf.spline;
        const PixelBox box = footprint(psf, molecule).within(window.box());
        const RowSpan rows{box.top - window.box().top, box.bottom - window.box().top};
        const auto lateral = [&spline](int pixel, float centre) {
            const float at = static_cast<float>(pixel) - centre + 0.5F * static_cast<float>(spline.side);
            return SplineWeights<float>(at, static_cast<int>(::floorf(at)));
        };
        const SplineWeights<float> across = lateral(window.box().left, molecule.value[X]);
        const SplineWeights<float> down = lateral(box.top, molecule.value[Y]);
        const float depth = (molecule.value[Shape] - spline.firstNm) / spline.stepNm;
        const SplineWeights<float> deep(depth, clampOf(static_cast<int>(depth), 1, spline.depths - 3));
        const V photons(molecule.value[Photons]);

        for (int column = 0; column < window.pitch(); column += Lanes<V>::width) {
            KnotRow<V> last[4] = {};
            for (int row = -3; row < box.height(); ++row) {
                WARPFIT_UNROLL
                for (int i = 0; i < 3; ++i)
                    last[i] = last[i + 1];
                last[3] = knotRow<V>(spline, across.first + column, down.first + row + 3, across, deep);
                if (row < 0)
                    continue;
                KnotRow<V> sum{};
                V byY(0.0F);
                WARPFIT_UNROLL
                for (int i = 0; i < 4; ++i) {
                    sum.value = fma(V(down.value[i]), last[i].value, sum.value);
                    sum.byX = fma(V(down.value[i]), last[i].byX, sum.byX);
                    sum.byZ = fma(V(down.value[i]), last[i].byZ, sum.byZ);
                    byY = fma(V(down.slope[i]), last[i].value, byY);
                }
                const int at = (rows.first + row) * window.pitch() + column;
                window.store(canvas.lightPlane, at, fma(photons, sum.value, window.load(canvas.lightPlane, at)));
                if (canvas.firstSlope < 0)
                    continue;
                window.store(canvas.firstSlope, at, -photons * sum.byX);
                window.store(canvas.firstSlope + 1, at, -photons * byY);
                window.store(canvas.firstSlope + 2, at, sum.value);
                window.store(canvas.firstSlope + 3, at, photons * V(1 / spline.stepNm) * sum.byZ);
            }
        }
        return rows;
    }

private:
    /// A row of knots, interpolated along x and z.
    template <class V>
    struct KnotRow {
        V value = V(0.0F);
        V byX = V(0.0F);
        V byZ = V(0.0F);
    };

    template <class V>
    WARPFIT_HOST_DEVICE static KnotRow<V> knotRow(const SplineView& spline, int x, int y,
                                                  const SplineWeights<float>& across, const SplineWeights<float>& deep)
    {
        KnotRow<V> row;
        if (y < 0 || y >= spline.side || x >= spline.side || x + Lanes<V>::width + 3 <= 0)
            return row;
        WARPFIT_UNROLL
        for (int k = 0; k < 4; ++k) {
            const float* knots = spline.knots + spline.index(x, y, deep.first + k);
            V value(0.0F);
            V byX(0.0F);
            WARPFIT_UNROLL
            for (int i = 0; i < 4; ++i) {
                const V knot = Lanes<V>::load(knots + i);
                value = fma(V(across.value[i]), knot, value);
                byX = fma(V(across.slope[i]), knot, byX);
            }
            row.value = fma(V(deep.value[k]), value, row.value);
            row.byX = fma(V(deep.value[k]), byX, row.byX);
            row.byZ = fma(V(deep.slope[k]), value, row.byZ);
        }
        return row;
    }
};

/// Calls `visit.template operator()<PsfType>()` with the type that draws a model.
template <class Visit>
void withPsfType(PsfModel model, const Visit& visit)
{
    if (model == PsfModel::Spline)
        visit.template operator()<SplinePsf>();
    else if (model == PsfModel::Astigmatic)
        visit.template operator()<GaussianPsf<true>>();
    else
        visit.template operator()<GaussianPsf<false>>();
}

} // namespace warpfit::localize

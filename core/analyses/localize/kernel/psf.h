#pragma once

// The model of a spot: a Gaussian integrated over each pixel, on a flat background (Smith et al. 2010).
//   μ(i, j) = b + N·Ey(i)·Ex(j),   Ex(j) = Φ((j + 1 − x)/σx) − Φ((j − x)/σx),   and likewise for Ey.
// Pixel j covers [j, j + 1), and Φ is the normal distribution function. The widths are fixed, fitted as one, fitted
// separately, or, in the astigmatic model, functions of z:
//   σ(z) = σ₀·√(1 + u² + a·u³ + b·u⁴),   u = (z − focus)/depth.
// The floor of 0.01 under that root keeps σ at or above σ₀/10. The tail of Φ is computed as the normal density times
// Mills' ratio, and 0.398942280 is 1/√(2π). Distances are capped at 7σ, where the tail is about 1e-12.

#include "core/analyses/localize/kernel/types.h"
#include "core/math/small_matrix.h"

namespace warpfit::localize {

template <class V, PsfModel model>
using Parameters = SmallVector<V, parameterCount(model)>;

/// The number of parameters as a compile-time constant, so that loops over them can be unrolled.
template <PsfModel model>
constexpr int parametersOf = parameterCount(model);

/// A width, and its derivative with respect to the parameter that it depends on.
template <class V>
struct Width {
    V sigma;
    V slope;
};

template <class V>
WARPFIT_HOST_DEVICE Width<V> widthAt(const DefocusCurve& curve, V zNm)
{
    const V u = (zNm - V(curve.focusNm)) * V(1 / curve.depthNm);
    // A calibration's polynomial may turn negative far from its range.
    const V root = sqrt(max(polynomial(u, curve.quartic, curve.cubic, 1.0F, 0.0F, 1.0F), V(0.01F)));
    const V rise = polynomial(u, 4 * curve.quartic, 3 * curve.cubic, 2.0F, 0.0F);
    return {V(curve.sigma) * root, V(0.5F * curve.sigma / curve.depthNm) * rise / root};
}

template <class V>
struct Widths {
    Width<V> x;
    Width<V> y;
};

template <PsfModel model, class V>
WARPFIT_HOST_DEVICE Widths<V> widthsOf(const Psf& psf, const Parameters<V, model>& theta)
{
    const V one(1.0F);
    if constexpr (model == PsfModel::Fixed)
        return {{V(psf.sigma), one}, {V(psf.sigma), one}};
    else if constexpr (model == PsfModel::Astigmatic)
        return {widthAt(psf.alongX, theta[Shape]), widthAt(psf.alongY, theta[Shape])};
    else
        return {{theta[Shape], one}, {theta[model == PsfModel::SigmaXy ? ShapeY : Shape], one}};
}

/// The normal distribution at a pixel's edge. Φ(z) is `side` + `tail`, where `side` is 0 or 1. Subtracting the two
/// parts separately avoids cancellation in both tails. `moment` is z times the density.
template <class V>
struct Edge {
    V side;
    V tail;
    V density;
    V moment;
};

template <class V>
WARPFIT_HOST_DEVICE Edge<V> edgeAt(V z)
{
    // Nothing reaches beyond 7σ, and products of smaller numbers would be slow denormals.
    const V distance = min(abs(z), V(7.0F));
    const V density = V(0.398942280F) * Lanes<V>::expOfModerate(V(-0.5F) * distance * distance);
    const V tail = density * millsRatio(distance);
    const MaskOf<V> beyond = z > V(0.0F);
    return {select(beyond, V(1.0F), V(0.0F)), select(beyond, -tail, tail), density,
            select(beyond, distance, -distance) * density};
}

/// The fraction of a spot that lies between two edges, and its derivatives.
template <class V>
struct PixelShare {
    V share;
    V byCentre;
    V byShape;
};

/// `inverse` is 1/σ, and `shapeScale` is that times the width's slope.
template <class V>
WARPFIT_HOST_DEVICE PixelShare<V> shareBetween(const Edge<V>& near, const Edge<V>& far, V inverse, V shapeScale)
{
    return {(far.side - near.side) + (far.tail - near.tail), (near.density - far.density) * inverse,
            (near.moment - far.moment) * shapeScale};
}

/// The fraction of the spot in each pixel along one axis, and its derivatives with respect to the centre and to the
/// shape parameter (the width, or z).
template <class V>
struct Profile {
    V share[largestRegion];
    V byCentre[largestRegion];
    V byShape[largestRegion];

    WARPFIT_HOST_DEVICE Profile(int length, V centre, Width<V> width)
    {
        const V inverse = V(1.0F) / width.sigma;
        const V shapeScale = inverse * width.slope;
        Edge<V> near = edgeAt(-centre * inverse);
        for (int i = 0; i < length; ++i) {
            const Edge<V> far = edgeAt((V(static_cast<float>(i + 1)) - centre) * inverse);
            const PixelShare<V> pixel = shareBetween(near, far, inverse, shapeScale);
            share[i] = pixel.share;
            byCentre[i] = pixel.byCentre;
            byShape[i] = pixel.byShape;
            near = far;
        }
    }
};

} // namespace warpfit::localize

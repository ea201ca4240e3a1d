#pragma once

// The Voigt profile of unit area, for both devices, in the form V(u, t) with σ = t and γ = 1 − t. Any other width
// follows by scaling, and both the Gaussian (t = 1) and the Lorentzian (t = 0) are included.
//
// V = Re w(z)/(σ√(2π)), where w is the Faddeeva function and z = (u + iγ)/(σ√2). For |z| < 8, w comes from the modified
// trapezoidal rule of Al Azah and Chandler-Wilde (2021, SIAM J. Numer. Anal. 59, 2346), with 12 nodes on each side and
// an error of about 1e-15. Beyond that, V = Re[(i/π)·Σ (2k − 1)!!·σ²ᵏ/ζ²ᵏ⁺¹] with ζ = u + iγ, to 14 terms.
//
// V is the real part of an analytic function F(ζ) that obeys the heat equation, so ∂V/∂u = Re F′, ∂V/∂γ = −Im F′ and
// ∂V/∂σ = σ·Re F″.

#include "core/math/double_lanes.h"

namespace warpfit::formula {

struct VoigtValue {
    double value;
    double byOffset; ///< ∂V/∂u
    double byShare;  ///< ∂V/∂t
};

namespace detail {

/// std::complex has no device code.
struct Complex {
    double re;
    double im = 0;

    WARPFIT_HOST_DEVICE Complex operator+(Complex b) const { return {re + b.re, im + b.im}; }
    WARPFIT_HOST_DEVICE Complex operator*(Complex b) const { return {re * b.re - im * b.im, re * b.im + im * b.re}; }
    WARPFIT_HOST_DEVICE Complex operator*(double b) const { return {re * b, im * b}; }
    [[nodiscard]] WARPFIT_HOST_DEVICE Complex inverse() const { return Complex{re, -im} * (1 / (re * re + im * im)); }
    [[nodiscard]] WARPFIT_HOST_DEVICE Complex exponential() const { return Complex{::cos(im), ::sin(im)} * ::exp(re); }
};

/// w(z) in the upper half plane.
WARPFIT_HOST_DEVICE Complex faddeeva(Complex z)
{
    constexpr double step = 0.5116633539732443; // √(π/12)
    // The nodes are at whole or at half steps, whichever are further from z.
    const double phase = z.re / step - ::floor(z.re / step);
    const bool isWhole = phase > 0.25 && phase < 0.75;
    const Complex squared = z * z;
    Complex sum = isWhole ? squared.inverse() * 0.5 : Complex{0};
    double node = isWhole ? step : step / 2;
    double weight = isWhole ? 0.7696654124932398 : 0.9366460212365959; // exp(−node²)
    double ratio = isWhole ? 0.45593812776599624 : 0.5923848471883890; // of the next weight to this one
    for (int k = 0; k < 12; ++k) {
        sum = sum + (squared + Complex{-node * node}).inverse() * weight;
        node += step;
        weight *= ratio;
        ratio *= 0.5923848471883890; // exp(−2·step²)
    }
    const Complex w = Complex{0, 2 * step / pi} * z * sum;
    if (z.im > pi / step)
        return w;
    const Complex wave = (Complex{0, -2 * pi / step} * z).exponential() * (isWhole ? -1 : 1);
    return w + (squared * -1).exponential() * (wave + Complex{1}).inverse() * 2;
}

} // namespace detail

WARPFIT_HOST_DEVICE VoigtValue voigt(double offset, double share)
{
    using detail::Complex;
    const Complex zeta{offset, 1 - share};
    Complex f[3] = {{0}, {0}, {0}}; // F, F′ and F″
    if (square(zeta.re) + square(zeta.im) < 128 * square(share)) {
        const double scale = 0.7071067811865476 / share;
        const Complex z = zeta * scale;
        const Complex w = detail::faddeeva(z);
        const Complex slope = z * w * -2 + Complex{0, 1.1283791670955126};
        const double height = 0.3989422804014327 / share;
        f[0] = w * height;
        f[1] = slope * (height * scale);
        f[2] = (w + z * slope) * (-2 * height * scale * scale);
    } else {
        const Complex inverse = zeta.inverse();
        const Complex ratio = inverse * inverse * square(share);
        Complex term = Complex{0, 1 / pi} * inverse;
        for (int k = 0; k < 14; ++k) {
            f[0] = f[0] + term;
            f[1] = f[1] + term * (-2.0 * k - 1);
            f[2] = f[2] + term * ((2.0 * k + 1) * (2 * k + 2));
            term = term * ratio * (2.0 * k + 1);
            if (square(term.re) + square(term.im) < 1e-32 * (square(f[0].re) + square(f[0].im)))
                break;
        }
        f[1] = f[1] * inverse;
        f[2] = f[2] * inverse * inverse;
    }
    return {f[0].re, f[1].re, share * f[2].re + f[1].im};
}

} // namespace warpfit::formula

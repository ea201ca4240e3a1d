#pragma once

// The operations of a formula, and their evaluation in double precision on both devices.
//
// A power is aᵇ = exp(b·ln|a|), multiplied by (−1)ᵇ if a is negative, which is NaN unless b is an integer. Its
// derivative with respect to a is b·aᵇ/a, with a = 0 as a special case.
//
// The digamma function is the derivative of lgamma. It reflects x ≤ 0 to 1 − x, raises x to at least 20 by the
// recurrence ψ(x) = ψ(x + 1) − 1/x, and then sums the asymptotic series ln x − 1/(2x) − Σ B₂ₖ/(2k·x²ᵏ) for k up to 5,
// where B are the Bernoulli numbers. At x = 20 the first omitted term is about 5e-18.

#include "core/base/c_library.h"
#include "core/formula/voigt.h"

namespace warpfit::formula {

enum class Operation : std::uint8_t {
    Constant,
    Parameter, ///< the same at every point
    Variable,  ///< a column of data
    Add,
    Subtract,
    Multiply,
    Divide,
    Chain, ///< a·b, but 0 if either is 0, even if the other is infinite
    Negate,
    Abs,
    Sqrt,
    Exp,
    Log,
    Less,       ///< 1, 0 or NaN
    Select,     ///< b where a is 1, c where it is 0
    Power,      ///< aᵇ, given c = ln|a|
    PowerSlope, ///< the derivative of aᵇ with respect to a, given c = aᵇ
    // The rest are computed lane by lane, most of them by the C library.
    Expm1,
    Log10,
    Log1p,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Sinh,
    Cosh,
    Tanh,
    Erf,
    Erfc,
    Voigt, ///< this and its two derivatives are those of voigt.h
    VoigtByOffset,
    VoigtByShare,
    Gamma,
    LogGamma,
    Digamma,
};

constexpr bool isByLane(Operation operation)
{
    return operation >= Operation::Expm1;
}

/// Abramowitz and Stegun 6.3.5, 6.3.7 and 6.3.18.
WARPFIT_HOST_DEVICE double digamma(double x)
{
    double sum = 0;
    if (x <= 0) {
        sum = -pi / ::tan(pi * (x - ::floor(x)));
        x = 1 - x;
    }
    while (x < 20) {
        sum -= 1 / x;
        x += 1;
    }
    const double t = 1 / (x * x);
    return sum + ::log(x) - 0.5 / x - t * (1.0 / 12 - t * (1.0 / 120 - t * (1.0 / 252 - t * (1.0 / 240 - t / 132))));
}

WARPFIT_HOST_DEVICE double logGamma(double x)
{
#ifdef __CUDA_ARCH__
    return ::lgamma(x);
#else
    return logGammaOnHost(x);
#endif
}

WARPFIT_COLD double libraryFunction(Operation operation, double a, double b)
{
    // clang-format off
    switch (operation) {
    case Operation::Expm1: return ::expm1(a);
    case Operation::Log10: return ::log10(a);
    case Operation::Log1p: return ::log1p(a);
    case Operation::Sin: return ::sin(a);
    case Operation::Cos: return ::cos(a);
    case Operation::Tan: return ::tan(a);
    case Operation::Asin: return ::asin(a);
    case Operation::Acos: return ::acos(a);
    case Operation::Atan: return ::atan(a);
    case Operation::Atan2: return ::atan2(a, b);
    case Operation::Sinh: return ::sinh(a);
    case Operation::Cosh: return ::cosh(a);
    case Operation::Tanh: return ::tanh(a);
    case Operation::Erf: return ::erf(a);
    case Operation::Erfc: return ::erfc(a);
    case Operation::Voigt:
    case Operation::VoigtByOffset:
    case Operation::VoigtByShare: {
        const VoigtValue all = voigt(a, b);
        return operation == Operation::Voigt ? all.value : (operation == Operation::VoigtByOffset ? all.byOffset : all.byShare);
    }
    case Operation::Gamma: return ::tgamma(a);
    case Operation::LogGamma: return logGamma(a);
    default: return digamma(a);
    }
    // clang-format on
}

template <class V>
WARPFIT_HOST_DEVICE V chain(V a, V b)
{
    return select(a == V(0.0) || b == V(0.0), V(0.0), a * b);
}

template <class V>
WARPFIT_HOST_DEVICE V power(V base, V exponent, V logOfSize)
{
    using L = Lanes<V>;
    const V size = exp(chain(exponent, logOfSize));
    if (!any(base < V(0.0)))
        return size;
    return size * L::laneByLane(base, exponent, [](double a, double b) { return a < 0 ? ::pow(-1.0, b) : 1.0; });
}

template <class V>
WARPFIT_HOST_DEVICE V powerSlope(V base, V exponent, V value)
{
    const V atZero = select(exponent > V(1.0), V(0.0), select(exponent == V(1.0), V(1.0), V(unbounded)));
    return chain(exponent, select(base == V(0.0), atZero, value / base));
}

/// Calls `visit` with the operation as a function of three operands, so that a loop over points can be inside the
/// choice.
template <class V, class Visit>
WARPFIT_HOST_DEVICE void withOperation(Operation operation, const Visit& visit)
{
    using L = Lanes<V>;
    // clang-format off
    switch (operation) {
    case Operation::Add: return visit([](V a, V b, V) { return a + b; });
    case Operation::Subtract: return visit([](V a, V b, V) { return a - b; });
    case Operation::Multiply: return visit([](V a, V b, V) { return a * b; });
    case Operation::Divide: return visit([](V a, V b, V) { return a / b; });
    case Operation::Chain: return visit([](V a, V b, V) { return chain(a, b); });
    case Operation::Negate: return visit([](V a, V, V) { return -a; });
    case Operation::Abs: return visit([](V a, V, V) { return abs(a); });
    case Operation::Sqrt: return visit([](V a, V, V) { return sqrt(a); });
    case Operation::Exp: return visit([](V a, V, V) { return exp(a); });
    case Operation::Log: return visit([](V a, V, V) { return log(a); });
    case Operation::Power: return visit([](V a, V b, V c) { return power(a, b, c); });
    case Operation::PowerSlope: return visit([](V a, V b, V c) { return powerSlope(a, b, c); });
    case Operation::Less:
        return visit([](V a, V b, V) { return select(a < b, V(1.0), select(a >= b, V(0.0), V(notANumber))); });
    case Operation::Select:
        return visit([](V a, V b, V c) { return select(a > V(0.0), b, select(a == V(0.0), c, a)); });
    default:
        return visit([operation](V a, V b, V) {
            return L::laneByLane(a, b, [operation](double x, double y) { return libraryFunction(operation, x, y); });
        });
    }
    // clang-format on
}

} // namespace warpfit::formula

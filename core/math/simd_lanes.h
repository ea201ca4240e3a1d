#pragma once

// The CPU's lane type. Only sources that are compiled once per instruction set include this (core/engine/simd.h).
//
// It also supplies faster exponentials and logarithms. exp(x) = 2^k·exp(f), where k is x/ln 2 rounded to an integer and
// f = x − k·ln 2. The constant ln 2 is split into two parts, so that the subtraction keeps its accuracy. Likewise ln x
// = k·ln 2 + ln(1 + f). The remaining function of f is a Taylor series or a minimax polynomial, as noted at each.
// 1.442695... is 1/ln 2, and 0x3F3504F3 is the bit pattern of √½. −87.33 and −708.39 are the logarithms of the smallest
// normal float and double.

#include "core/math/double_lanes.h"

#include <utility>
#include <xsimd/xsimd.hpp>

// The kernels rely on min and max giving their second argument where either is NaN.
static_assert(XSIMD_VERSION_MAJOR >= 8 && XSIMD_VERSION_MAJOR < 14, "Warpfit needs xsimd 8 to 13");

namespace warpfit {

template <class To, class From, class Arch>
xsimd::batch<To, Arch> bitCast(const xsimd::batch<From, Arch>& bits)
{
#if XSIMD_VERSION_MAJOR < 11
    return xsimd::bitwise_cast<xsimd::batch<To, Arch>>(bits);
#else
    return xsimd::bitwise_cast<To>(bits);
#endif
}

template <class Number, class Arch>
Number sumOfLanes(const xsimd::batch<Number, Arch>& values)
{
#if XSIMD_VERSION_MAJOR < 9
    return xsimd::hadd(values);
#else
    return xsimd::reduce_add(values);
#endif
}

} // namespace warpfit

namespace xsimd {

#ifdef __AVX512F__
/// A true fused multiply-add. For AVX-512, xsimd 8 multiplies and then adds, which rounds twice.
inline batch<float> fma(const batch<float>& a, const batch<float>& b, const batch<float>& c)
{
    return _mm512_fmadd_ps(a, b, c);
}

/// xsimd 8's exponential for AVX-512 does not fuse its multiply-adds either. This one is 2^k·exp(f) with |f| ≤ ½ ln 2,
/// by Taylor's series. As in xsimd, a result that would be denormal is 0.
inline batch<float> exp(const batch<float>& x)
{
    const batch<float> bounded = _mm512_min_ps(batch<float>(100.0F), x); // keeps NaN
    const batch<float> k = _mm512_roundscale_ps(bounded * 1.44269504F, _MM_FROUND_TO_NEAREST_INT);
    const batch<float> f = fma(k, batch<float>(1.90465430e-9F), fma(k, batch<float>(-0.693147182F), bounded));
    batch<float> sum(1.0F / 5040);
    WARPFIT_UNROLL
    for (const float factorial : {720.0F, 120.0F, 24.0F, 6.0F, 2.0F, 1.0F, 1.0F})
        sum = fma(sum, f, batch<float>(1 / factorial));
    return _mm512_maskz_scalef_ps(_mm512_cmp_ps_mask(x, batch<float>(-87.33F), _CMP_NLT_UQ), sum, k);
}

/// Here k is rounded to sixteenths, whose powers of two are in a table. That leaves |f| ≤ ln 2/32 for Taylor's series.
inline batch<double> exp(const batch<double>& x)
{
    using Value = batch<double>;
    using warpfit::fma;
    const Value low = _mm512_setr_pd(1.0, 1.0442737824274138, 1.0905077326652577, 1.1387886347566916, 1.189207115002721,
                                     1.241857812073484, 1.2968395546510096, 1.3542555469368927);
    const Value high = _mm512_setr_pd(1.4142135623730951, 1.4768261459394993, 1.5422108254079407, 1.6104903319492543,
                                      1.681792830507429, 1.7562521603732995, 1.8340080864093424, 1.9152065613971474);
    const Value bounded = _mm512_min_pd(Value(710.0), x); // keeps NaN
    const Value rounder(0x1.8p48);
    const Value shifted = fma(bounded, Value(1.4426950408889634), rounder);
    const Value k = shifted - rounder;
    const Value f = fma(k, Value(-2.3190468138462996e-17), fma(k, Value(-0.6931471805599453), bounded));
    const Value f2 = f * f;
    const Value rest =
        fma(fma(fma(f, Value(1 / 5040.0), Value(1 / 720.0)), f2, fma(f, Value(1 / 120.0), Value(1 / 24.0))), f2,
            fma(f, Value(1 / 6.0), Value(0.5)));
    const Value power = _mm512_permutex2var_pd(low, _mm512_castpd_si512(shifted), high);
    return _mm512_maskz_scalef_pd(_mm512_cmp_pd_mask(x, Value(-708.39), _CMP_NLT_UQ),
                                  fma(fma(rest, f2, f), power, power), k);
}
#else
/// This is 2^k·exp(f) with |f| ≤ ½ ln 2, by Taylor's series, and is quicker than xsimd's own. Odd and even powers are
/// summed apart, so that neither waits for the other.
inline batch<double> exp(const batch<double>& x)
{
    using Value = batch<double>;
    using warpfit::fma;
    const Value rounder(0x1.8p52 + 1023);
    const Value shifted = fma(x, Value(1.4426950408889634), rounder);
    const Value k = shifted - rounder;
    const Value f = fma(k, Value(-1.9082149292705877e-10), fma(k, Value(-0.6931471803691238), x));
    const Value f2 = f * f;
    Value odd(1 / 6227020800.0);
    Value even(1 / 479001600.0);
    WARPFIT_UNROLL
    for (const double factorial : {39916800.0, 362880.0, 5040.0, 120.0, 6.0})
        odd = fma(odd, f2, Value(1 / factorial));
    WARPFIT_UNROLL
    for (const double factorial : {3628800.0, 40320.0, 720.0, 24.0, 2.0})
        even = fma(even, f2, Value(1 / factorial));
    const Value excess = fma(fma(odd, f, even), f2, f);
    const auto scaledBy = [excess](Value power) {
        const auto bits = warpfit::bitCast<std::int64_t>(power);
        const auto scale = warpfit::bitCast<double>(bits << 52);
        return fma(excess, scale, scale);
    };
    const Value reach(708.39); // below its negative, a result would be denormal and is 0
    if (all(abs(x) <= reach)) [[likely]]
        return scaledBy(shifted);
    const Value huge = select(x > Value(710.0), Value(warpfit::unbounded), scaledBy(shifted - 1.0) * 2.0);
    return select(x > reach, huge, select(x < -reach, Value(0.0), scaledBy(shifted)));
}
#endif

} // namespace xsimd

namespace warpfit {

template <class Arch>
struct Lanes<xsimd::batch<float, Arch>> {
    using Value = xsimd::batch<float, Arch>;
    using Mask = xsimd::batch_bool<float, Arch>;
    using Bits = xsimd::batch<std::uint32_t, Arch>;
    static constexpr int width = Value::size;

    static Value load(const float* from) { return Value::load_unaligned(from); }
    static void store(float* to, Value value) { value.store_unaligned(to); }

    static Bits sequence(std::uint32_t first)
    {
        constexpr std::uint32_t offsets[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
        return Bits::load_unaligned(offsets) + first;
    }

    static Value toFloat(Bits bits) { return xsimd::to_float(bitCast<std::int32_t>(bits)); }

    /// The logarithm of a positive normal number. It omits xsimd's division and its handling of zeros, denormals and
    /// infinities, which double the cost.
    static Value logOfPositive(Value x)
    {
        // x = 2^k·(1 + f), with 1 + f between √½ and √2. The polynomial is minimax, with a relative error of 3e-08.
        using Integers = xsimd::batch<std::int32_t, Arch>;
        const auto bits = bitCast<std::int32_t>(x);
        const Integers k = (bits - 0x3F3504F3) >> 23;
        const Value f = bitCast<float>(bits - (k << 23)) - 1.0F;
        const Value rest = polynomial(f, 0.0897948897F, -0.144268739F, 0.148836942F, -0.165517893F, 0.199634763F,
                                      -0.250025836F, 0.333339333F, -0.499999831F);
        return fma(xsimd::to_float(k), Value(0.693147181F), fma(f * f, rest, f));
    }

    /// The exponential for x within ±87. It omits the handling of overflow and underflow, which doubles the cost.
    static Value expOfModerate(Value x)
    {
        // 2^k·exp(f), with |f| ≤ ½ ln 2. Adding `rounder` leaves k, as a float's exponent holds it, in the last bits.
        // The polynomial is minimax, with a relative error of 3e-09.
        const Value rounder(0x1.8p23F + 127);
        const Value shifted = fma(x, Value(1.44269504F), rounder);
        const Value k = shifted - rounder;
        const Value f = fma(k, Value(2.12194440e-4F), fma(k, Value(-0.693359375F), x));
        return polynomial(f, 0.00138146011F, 0.00836871658F, 0.041668389F, 0.166665211F, 0.49999994F, 1.0F, 1.0F) *
               bitCast<float>(bitCast<std::int32_t>(shifted) << 23);
    }

    static Value takeExponent(Value& x)
    {
        const auto bits = bitCast<std::int32_t>(x);
        x = bitCast<float>((bits & 0x007FFFFF) | 0x3F800000);
        return xsimd::to_float((bits >> 23) - 127);
    }

    static Value withTag(Value x, Value tag)
    {
        return bitCast<float>((bitCast<std::int32_t>(x) & ~15) | (xsimd::to_int(tag) & 15));
    }
    static Value tagOf(Value x) { return xsimd::to_float(bitCast<std::int32_t>(x) & 15); }

    static float total(Value x) { return sumOfLanes(x); }

    static int count(Mask mask)
    {
#if defined(__AVX512F__)
        return __builtin_popcount(mask.data);
#elif defined(__AVX2__)
        return __builtin_popcount(_mm256_movemask_ps(mask));
#else
        return static_cast<int>(total(select(mask, Value(1.0F), Value(0.0F))));
#endif
    }

    /// Processors multiply the low halves of 64-bit lanes, so the even and the odd lanes are kept apart in such halves.
    struct Factors {
        using Pairs = xsimd::batch<std::uint64_t, Arch>;
        Pairs even;
        Pairs odd;

        Factors operator^(const Factors& other) const { return {even ^ other.even, odd ^ other.odd}; }
        Factors operator^(std::uint32_t word) const
        {
            const auto words = bitCast<std::uint64_t>(Bits(word));
            return {even ^ words, odd ^ words};
        }
    };

    static Factors toFactors(Bits bits)
    {
        const auto pairs = bitCast<std::uint64_t>(bits);
        return {pairs, pairs >> 32};
    }

    static Bits toBits(const Factors& factors)
    {
        return bitCast<std::uint32_t>((factors.even & 0xFFFFFFFFU) | (factors.odd << 32));
    }

    static void multiply(const Factors& bits, std::uint32_t factor, Factors& high, Factors& low)
    {
        const auto widened = [factor](typename Factors::Pairs pairs) -> typename Factors::Pairs {
#if defined(__AVX512F__)
            return _mm512_mul_epu32(pairs, Bits(factor));
#elif defined(__AVX2__)
            return _mm256_mul_epu32(pairs, Bits(factor));
#elif defined(__SSE2__)
            return _mm_mul_epu32(pairs, Bits(factor));
#else
            return (pairs & 0xFFFFFFFFU) * factor;
#endif
        };
        low = {widened(bits.even), widened(bits.odd)};
        high = {low.even >> 32, low.odd >> 32};
    }
};

template <class Arch>
struct Lanes<xsimd::batch<double, Arch>> {
    using Value = xsimd::batch<double, Arch>;
    using Mask = xsimd::batch_bool<double, Arch>;
    static constexpr int width = Value::size;

    static Value load(const double* from) { return Value::load_unaligned(from); }
    static void store(double* to, Value value) { value.store_unaligned(to); }
    static double total(Value value) { return sumOfLanes(value); }

    static double lane(Value value, int number) { return value.data[number]; }

    static Value numbers()
    {
        constexpr double all[8] = {0, 1, 2, 3, 4, 5, 6, 7};
        return load(all);
    }

    /// Makes lane j of `to[i]` the number `from[j][offset + i]`. Each round interleaves the two halves of the rows.
    static void transpose(const double* const* from, std::ptrdiff_t offset, Value* to)
    {
        Value rows[width];
        WARPFIT_UNROLL
        for (int i = 0; i < width; ++i)
            rows[i] = load(from[i] + offset);
        WARPFIT_UNROLL
        for (int round = 1; round < width; round *= 2) {
            Value mixed[width];
            WARPFIT_UNROLL
            for (int i = 0; i < width; ++i)
                mixed[i] =
                    interleaved(rows[i / 2], rows[(i + width) / 2], i % 2 == 1, std::make_index_sequence<width>());
            WARPFIT_UNROLL
            for (int i = 0; i < width; ++i)
                rows[i] = mixed[i];
        }
        WARPFIT_UNROLL
        for (int i = 0; i < width; ++i)
            to[i] = rows[i];
    }

    /// The first or the second halves of two values, lane and lane about.
    template <std::size_t... i>
    static Value interleaved(Value a, Value b, bool isSecond, std::index_sequence<i...> /*lanes*/)
    {
        return isSecond ? __builtin_shufflevector(a.data, b.data, ((i + width) / 2 + i % 2 * width)...)
                        : __builtin_shufflevector(a.data, b.data, (i / 2 + i % 2 * width)...);
    }

    template <class Function>
    static Value laneByLane(Value a, Value b, const Function& function)
    {
        double first[width];
        double second[width];
        store(first, a);
        store(second, b);
#pragma GCC unroll 1
        for (int lane = 0; lane < width; ++lane)
            first[lane] = function(first[lane], second[lane]);
        return load(first);
    }
};

} // namespace warpfit

namespace warpfit::WARPFIT_SIMD_SET {

/// The widest batches of the instruction set that this source is being compiled for.
using Floats = xsimd::batch<float>;
using Doubles = xsimd::batch<double>;

} // namespace warpfit::WARPFIT_SIMD_SET

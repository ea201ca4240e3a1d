#pragma once

// Kernels are templates over a lane type V: `float` on a GPU (one problem per thread) and an xsimd batch on the CPU
// (one problem per SIMD lane; see simd_lanes.h). They use masks and `select` in place of branches on data, and call
// the functions below unqualified, so that a batch finds xsimd's.
//
// A lane's result must not depend on its neighbours: a loop may go on while any lane needs it, but must leave the
// finished lanes as they are.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>

#ifdef __CUDACC__
#define WARPFIT_HOST_DEVICE __host__ __device__ inline
#else
#define WARPFIT_HOST_DEVICE inline
#endif

/// For a long kernel function that several others call: it is compiled once, with all that it calls inlined.
#ifdef __CUDACC__
#define WARPFIT_NOINLINE __host__ __device__ __noinline__
#else
#define WARPFIT_NOINLINE [[gnu::noinline, gnu::flatten]]
#endif

/// For a long function of plain numbers that is seldom wanted: a GPU's kernels call one copy.
#ifdef __CUDACC__
#define WARPFIT_COLD __host__ __device__ inline __noinline__
#else
#define WARPFIT_COLD inline
#endif

/// Unrolls a loop of a few fixed steps, so that small arrays can live in registers.
#if defined(__CUDA_ARCH__)
#define WARPFIT_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define WARPFIT_UNROLL
#else
#define WARPFIT_UNROLL _Pragma("GCC unroll 16")
#endif

namespace warpfit {

constexpr float infinity = std::numeric_limits<float>::infinity();

template <class V>
struct Lanes;

template <>
struct Lanes<float> {
    using Mask = bool;
    using Bits = std::uint32_t;
    static constexpr int width = 1;

    WARPFIT_HOST_DEVICE static float load(const float* from) { return *from; }
    WARPFIT_HOST_DEVICE static void store(float* to, float value) { *to = value; }
    /// `first`, `first` + 1, ... across the lanes.
    WARPFIT_HOST_DEVICE static Bits sequence(std::uint32_t first) { return first; }
    /// Converts an integer, which must be below 2³¹.
    WARPFIT_HOST_DEVICE static float toFloat(Bits bits) { return static_cast<float>(static_cast<std::int32_t>(bits)); }
    /// The logarithm of x, which must be finite and at least 1e-37.
    WARPFIT_HOST_DEVICE static float logOfPositive(float x) { return ::logf(x); }
    /// The exponential of x, which must be within ±87.
    WARPFIT_HOST_DEVICE static float expOfModerate(float x) { return ::expf(x); }
    /// Scales x, which is finite and at least 1, to below 2, and returns the power of two that it took out.
    WARPFIT_HOST_DEVICE static float takeExponent(float& x)
    {
        int exponent = 0;
        x = 2 * ::frexpf(x, &exponent);
        return static_cast<float>(exponent - 1);
    }
    /// Replaces the last four bits of x by `tag`, a whole number below 16.
    WARPFIT_HOST_DEVICE static float withTag(float x, float tag)
    {
        Bits bits = 0;
        ::memcpy(&bits, &x, sizeof bits);
        bits = (bits & ~15U) | (static_cast<Bits>(static_cast<int>(tag)) & 15U);
        ::memcpy(&x, &bits, sizeof bits);
        return x;
    }
    WARPFIT_HOST_DEVICE static float tagOf(float x)
    {
        Bits bits = 0;
        ::memcpy(&bits, &x, sizeof bits);
        return static_cast<float>(bits & 15U);
    }
    /// The sum of the lanes.
    WARPFIT_HOST_DEVICE static float total(float x) { return x; }
    /// The number of lanes that are set.
    WARPFIT_HOST_DEVICE static int count(bool mask) { return mask ? 1 : 0; }

    /// Bits in the form that is quickest to multiply.
    using Factors = Bits;
    WARPFIT_HOST_DEVICE static Factors toFactors(Bits bits) { return bits; }
    WARPFIT_HOST_DEVICE static Bits toBits(Factors factors) { return factors; }
    /// Both halves of the 64-bit product.
    WARPFIT_HOST_DEVICE static void multiply(Factors bits, std::uint32_t factor, Factors& high, Factors& low)
    {
        const std::uint64_t product = std::uint64_t{bits} * factor;
        high = static_cast<Bits>(product >> 32U);
        low = static_cast<Bits>(product);
    }
};

template <class V>
using MaskOf = typename Lanes<V>::Mask;

// The scalar lane's versions of xsimd's functions.
// clang-format off
WARPFIT_HOST_DEVICE float select(bool mask, float ifSet, float ifClear) { return mask ? ifSet : ifClear; }
WARPFIT_HOST_DEVICE bool any(bool mask) { return mask; }
WARPFIT_HOST_DEVICE bool all(bool mask) { return mask; }
WARPFIT_HOST_DEVICE float abs(float x) { return ::fabsf(x); }
WARPFIT_HOST_DEVICE float min(float a, float b) { return ::fminf(a, b); }
WARPFIT_HOST_DEVICE float max(float a, float b) { return ::fmaxf(a, b); }
WARPFIT_HOST_DEVICE float fma(float a, float b, float c) { return ::fmaf(a, b, c); }
WARPFIT_HOST_DEVICE float sqrt(float x) { return ::sqrtf(x); }
WARPFIT_HOST_DEVICE float exp(float x) { return ::expf(x); }
WARPFIT_HOST_DEVICE float expm1(float x) { return ::expm1f(x); }
WARPFIT_HOST_DEVICE float log(float x) { return ::logf(x); }
WARPFIT_HOST_DEVICE float log1p(float x) { return ::log1pf(x); }
WARPFIT_HOST_DEVICE float atan(float x) { return ::atanf(x); }

WARPFIT_HOST_DEVICE double select(bool mask, double ifSet, double ifClear) { return mask ? ifSet : ifClear; }
WARPFIT_HOST_DEVICE double abs(double x) { return ::fabs(x); }
WARPFIT_HOST_DEVICE double fma(double a, double b, double c) { return ::fma(a, b, c); }
WARPFIT_HOST_DEVICE double sqrt(double x) { return ::sqrt(x); }
WARPFIT_HOST_DEVICE double exp(double x) { return ::exp(x); }
WARPFIT_HOST_DEVICE double log(double x) { return ::log(x); }
// Unlike fmin and fmax, these compile to one instruction. They give `b` if either is NaN, and clamp keeps a NaN.
WARPFIT_HOST_DEVICE double min(double a, double b) { return a < b ? a : b; }
WARPFIT_HOST_DEVICE double max(double a, double b) { return a > b ? a : b; }
WARPFIT_HOST_DEVICE double clamp(double x, double low, double high) { return min(high, max(low, x)); }

WARPFIT_HOST_DEVICE int minOf(int a, int b) { return a < b ? a : b; }
WARPFIT_HOST_DEVICE int maxOf(int a, int b) { return a > b ? a : b; }
WARPFIT_HOST_DEVICE int clampOf(int x, int low, int high) { return minOf(high, maxOf(low, x)); }
// clang-format on

template <class V>
WARPFIT_HOST_DEVICE V clamp(V x, V low, V high)
{
    return min(max(x, low), high);
}

template <class V>
WARPFIT_HOST_DEVICE V square(V x)
{
    return x * x;
}

template <class V>
WARPFIT_HOST_DEVICE MaskOf<V> isFinite(V x)
{
    return abs(x) < V(infinity);
}

/// The same truth value in every lane.
template <class V>
WARPFIT_HOST_DEVICE MaskOf<V> everyLane(bool value)
{
    return V(value ? 1.0F : 0.0F) > V(0.0F);
}

/// 1 where the mask is set, and 0 elsewhere.
template <class V>
WARPFIT_HOST_DEVICE V oneWhere(MaskOf<V> mask)
{
    return select(mask, V(1.0F), V(0.0F));
}

/// The polynomial with these coefficients, highest power first.
template <class V, class... Rest>
WARPFIT_HOST_DEVICE V polynomial(V x, float highest, Rest... rest)
{
    V sum(highest);
    ((sum = fma(sum, x, V(rest))), ...);
    return sum;
}

/// One problem's scratch array. On a GPU the arrays of neighbouring threads are interleaved, so that their accesses
/// coalesce; a stride of 0 repeats one value.
template <class V>
struct Strided {
    V* first = nullptr;
    std::ptrdiff_t stride = 1;

    WARPFIT_HOST_DEVICE V& operator[](int index) const { return first[index * stride]; }
    /// The array that starts at element `index` of this one.
    [[nodiscard]] WARPFIT_HOST_DEVICE Strided from(int index) const { return {first + index * stride, stride}; }
};

/// A value's lanes, one by one.
template <class V>
struct LaneValues {
    float lane[Lanes<V>::width];

    LaneValues() = default;
    WARPFIT_HOST_DEVICE explicit LaneValues(V value) { Lanes<V>::store(lane, value); }
    [[nodiscard]] WARPFIT_HOST_DEVICE V packed() const { return Lanes<V>::load(lane); }
};

template <class V>
WARPFIT_HOST_DEVICE float greatestLane(V value)
{
    const LaneValues<V> values(value);
    float greatest = values.lane[0];
    for (const float one : values.lane)
        greatest = one > greatest ? one : greatest;
    return greatest;
}

/// Each lane's own element of a table. The indices must be whole numbers.
template <class V>
WARPFIT_HOST_DEVICE V gather(Strided<V> table, V indices)
{
    LaneValues<V> values(indices);
    for (int lane = 0; lane < Lanes<V>::width; ++lane)
        values.lane[lane] = reinterpret_cast<const float*>(&table[static_cast<int>(values.lane[lane])])[lane];
    return values.packed();
}

/// The nearest whole number to x, which must be from −½ to 2²².
template <class V>
WARPFIT_HOST_DEVICE V nearestWhole(V x)
{
    return x + V(0x1.8p23F) - V(0x1.8p23F);
}

// Lanes may also share one problem, as the pixels of a row. On a GPU they are then the threads of a warp, and
// gpu/warp_lanes.cuh overloads these three functions and `greatestLane`.

/// The value whose lane `i` is `valueOf(i)`.
template <class V, class Function>
WARPFIT_HOST_DEVICE V fromLanes(V /*kind*/, const Function& valueOf)
{
    LaneValues<V> values;
    for (int lane = 0; lane < Lanes<V>::width; ++lane)
        values.lane[lane] = valueOf(lane);
    return values.packed();
}

/// Call it between one lane's use of some memory and another lane's, if either of them writes.
template <class V>
WARPFIT_HOST_DEVICE void synchronize(V /*kind*/)
{
}

/// Makes a change to memory that all the lanes share.
template <class V, class Function>
WARPFIT_HOST_DEVICE void onceForAllLanes(V /*kind*/, const Function& change)
{
    change();
}

} // namespace warpfit

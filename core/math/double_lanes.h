#pragma once

// Lanes of doubles, for models that are run over many points at a time. They have the same functions as lanes of
// floats. A GPU thread has one lane; the CPU's batch is in simd_lanes.h.

#include "core/base/not_a_number.h"
#include "core/math/lanes.h"

#include <type_traits>

#if defined(WARPFIT_SIMD_SET) && defined(__AVX512F__)
#include <xsimd/xsimd.hpp>

namespace warpfit {

/// A true fused multiply-add: for AVX-512, xsimd 8 multiplies and then adds. It is declared before the kernels and
/// outside xsimd's namespace, so that only our own functions use it.
inline xsimd::batch<double> fma(const xsimd::batch<double>& a, const xsimd::batch<double>& b,
                                const xsimd::batch<double>& c)
{
    return _mm512_fmadd_pd(a, b, c);
}

} // namespace warpfit
#endif

namespace warpfit {

constexpr double unbounded = std::numeric_limits<double>::infinity();
constexpr double pi = 3.14159265358979323846;

template <>
struct Lanes<double> {
    using Mask = bool;
    static constexpr int width = 1;

    WARPFIT_HOST_DEVICE static double load(const double* from) { return *from; }
    WARPFIT_HOST_DEVICE static void store(double* to, double value) { *to = value; }
    WARPFIT_HOST_DEVICE static double total(double value) { return value; }
    /// 0, 1, ... across the lanes.
    WARPFIT_HOST_DEVICE static double numbers() { return 0; }
    WARPFIT_HOST_DEVICE static double lane(double value, int /*number*/) { return value; }

    /// Calls a function of two doubles for each lane.
    template <class Function>
    WARPFIT_HOST_DEVICE static double laneByLane(double a, double b, const Function& function)
    {
        return function(a, b);
    }
};

/// Assigns in the lanes of the mask.
template <class V>
WARPFIT_HOST_DEVICE void setWhere(MaskOf<V> mask, V& target, std::type_identity_t<V> value)
{
    target = select(mask, value, target);
}

} // namespace warpfit

#include "core/engine/simd.h"

#include "core/base/system.h"

namespace warpfit {

SimdSet supportedSimdSet()
{
#if defined(__x86_64__) && !defined(WARPFIT_BASELINE_ONLY)
    // Unlike xsimd's detection, this also asks whether the operating system saves the registers.
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return SimdSet::Baseline;
    const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
                        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
                        __builtin_cpu_supports("avx512vl");
    return avx512 ? SimdSet::Avx512 : SimdSet::Avx2;
#else
    return SimdSet::Baseline;
#endif
}

SimdSet chosenSimdSet()
{
    const SimdSet supported = supportedSimdSet();
    const std::string wanted = environmentVariable("WARPFIT_SIMD").value_or("");
    for (const SimdSet set : {SimdSet::Baseline, SimdSet::Avx2}) {
        if (set < supported && wanted == simdName(set))
            return set;
    }
    return supported;
}

std::string_view simdName(SimdSet set)
{
    if (set == SimdSet::Avx512)
        return "avx512";
    if (set == SimdSet::Avx2)
        return "avx2";
#ifdef __x86_64__
    return "sse2";
#else
    return "neon";
#endif
}

} // namespace warpfit

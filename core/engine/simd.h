#pragma once

// CPU kernels are compiled once for each instruction set (warpfit_simd_source in CMake), each build inside the
// namespace of its set, and one is chosen at run time. Such a source must not use standard containers or other inline
// code that the rest of the program uses too: the linker could keep its AVX-512 copy for everyone.

#include <cstdint>
#include <string_view>

namespace warpfit {

enum class SimdSet : std::uint8_t { Baseline, Avx2, Avx512 };

/// The widest set that this processor runs.
[[nodiscard]] SimdSet supportedSimdSet();
/// The supported set, or a narrower one named by WARPFIT_SIMD (sse2, avx2).
[[nodiscard]] SimdSet chosenSimdSet();
[[nodiscard]] std::string_view simdName(SimdSet set);

/// The most floats in a batch of any set, and their alignment in bytes.
constexpr int widestLanes = 16;
constexpr int laneAlignment = 64;

/// One batch's worth of scratch memory for any set.
struct alignas(laneAlignment) LaneStorage {
    float lane[widestLanes];
};

} // namespace warpfit

// clang-format off
/// Declares the constant `name` in the namespace of each instruction set.
#define WARPFIT_DECLARE_FOR_EACH_SIMD_SET(Type, name) \
    namespace baseline { extern const Type name; }    \
    namespace avx2 { extern const Type name; }        \
    namespace avx512 { extern const Type name; }

/// The `name` of one set.
#if defined(__x86_64__) && !defined(WARPFIT_BASELINE_ONLY)
#define WARPFIT_FOR_SIMD_SET(set, name) \
    ((set) == SimdSet::Avx512 ? avx512::name : (set) == SimdSet::Avx2 ? avx2::name : baseline::name)
#else
#define WARPFIT_FOR_SIMD_SET(set, name) (static_cast<void>(set), baseline::name)
#endif
// clang-format on

#pragma once

#include "core/engine/simd.h"
#include "tests/gpu/ptx/instruction.h"

namespace warpfit::ptx {

/// All that works on a warp's 32 lanes at once, and so gains from the host's vectors.
struct LaneRoutines {
    /// The operation of this name and type, such as "mul.wide" and "s32", or null. Rounding is not part of the name. A
    /// conversion's name ends in the type that it gives.
    Operation (*find)(const char* name, const char* type);
    /// Whether all of `lanes` hold the same value.
    bool (*isUniform)(const Register& values, bool isWide, Mask lanes);
    void (*broadcast)(Register& to, bool isWide, std::uint64_t value, Mask lanes);
    /// Local memory has a row for each of a thread's 32-bit words. These two access one offset in all of `lanes`.
    void (*loadLocal)(Register& to, ValueType type, const Row* rows, std::uint32_t offset, Mask lanes);
    void (*storeLocal)(const Register& from, ValueType type, Row* rows, std::uint32_t offset, Mask lanes);
    void (*copyRows)(Row* to, const Row* from, std::uint32_t count, Mask lanes);
};

WARPFIT_DECLARE_FOR_EACH_SIMD_SET(LaneRoutines, laneRoutines)

} // namespace warpfit::ptx

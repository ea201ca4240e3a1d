#pragma once

#include "tests/gpu/ptx/lane_routines.h"
#include "tests/gpu/ptx/module.h"

#include <functional>

namespace warpfit::ptx {

/// Some bytes of a thread's local memory, or of a kernel's parameters.
struct Extent {
    std::uint32_t offset = 0;
    std::uint32_t bytes = 0;
};

/// A function's place in a program. No function calls itself, so each has a fixed frame and registers of its own.
struct Routine {
    std::int32_t first = 0; ///< of its instructions
    std::int32_t end = 0;   ///< where `ret` goes
    Extent variables;
    std::vector<Extent> results;
    std::vector<Extent> parameters; ///< in local memory, except the kernel's
    std::vector<int> callees;
};

struct CallSite {
    int routine = 0;
    std::vector<Extent> results;
    std::vector<Extent> arguments;
};

struct Constant {
    std::uint32_t index = 0; ///< of its register
    bool isWide = false;
    std::uint64_t bits = 0;
};

/// Where an instruction came from.
struct Origin {
    std::string_view opcode;
    std::string_view file;
    int line = 0;
};

/// A kernel with all that it calls, decoded.
struct Program {
    static constexpr std::uint16_t noRoutine = 0xFFFF;

    const LaneRoutines* lanes = nullptr;
    std::vector<Instruction> code;
    std::vector<Origin> origins;   ///< by instruction
    std::vector<Routine> routines; ///< the kernel's is the first
    std::vector<CallSite> calls;
    std::vector<Constant> constants;
    std::uint32_t registerCount = FixedRegisterCount;
    std::vector<std::uint16_t> localOwners; ///< the routine whose frame holds each byte of local memory
    std::size_t stackBytes = 0;             ///< of the deepest chain of calls
    std::size_t sharedBytes = 0;            ///< without those that a launch adds
};

struct LinkOptions {
    std::function<std::uint64_t(const Declaration&)> placeGlobal; ///< gives a variable's address on the card
    bool multipliesWrongly = false;
};

/// Throws Fault. An unknown instruction is a fault only when it is executed.
[[nodiscard]] Program link(const Module& module, std::string_view kernel, const LinkOptions& options);

} // namespace warpfit::ptx

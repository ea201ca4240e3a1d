#pragma once

#include "tests/gpu/ptx/global_memory.h"
#include "tests/gpu/ptx/program.h"

#include <cuda_runtime_api.h>

#include <span>

namespace warpfit::ptx {

/// What the warps of a launch share.
struct LaunchContext {
    dim3 grid;
    dim3 block;
    std::span<const std::byte> parameters;
    GlobalMemory& global;
    CheckedMemory& shared;
    Timeline& time;
};

/// Of one warp in one launch.
struct WarpCounts {
    std::uint64_t instructions = 0;
    std::uint64_t activeLanes = 0; ///< summed over the instructions
    std::uint64_t localStores = 0;
};

/// Executes a program in 32 lanes. Lanes that part at a branch run one side after the other, and meet again at its
/// join.
class Warp {
public:
    /// How fast its clock runs. A warp that shares its multiprocessor executes about 30 million instructions in 100 ms.
    static constexpr std::uint64_t cyclesPerInstruction = 6;

    explicit Warp(const Program& program);

    /// Takes up the block's threads from number `firstThread` on.
    void start(LaunchContext& context, uint3 block, unsigned firstThread);
    /// Runs to the end and returns true, or to a barrier. Throws Fault, with the thread and the place in the source.
    bool run();

    /// Of the barrier that it waits at.
    [[nodiscard]] std::int32_t position() const { return m_path.next; }
    [[nodiscard]] const WarpCounts& counts() const { return m_counts; }

private:
    struct Path {
        std::int32_t next = 0;
        std::int32_t join = 0; ///< where it ends
        Mask lanes = 0;
        const CallSite* call = nullptr; ///< that it waits for
        Mask callers = 0;
    };

    // Control flow and the exchanges among lanes are in warp.cpp.
    bool runPaths();
    /// Takes up the next path that waits. Returns false if there is none.
    bool resume();
    void execute(const Instruction& instruction, Mask lanes);
    void branch(const Instruction& instruction, Mask taken);
    void call(const CallSite& site, Mask lanes);
    void enter(int routine);
    void copyAll(std::span<const Extent> to, std::span<const Extent> from, Mask lanes);
    /// Throws Fault unless each of `expected` is among `present`, has exited, or is about to.
    void requireTogether(Mask expected, Mask present, const char* what) const;
    void shuffle(const Instruction& instruction, Mask lanes);
    void vote(const Instruction& instruction, Mask lanes);
    void addWithCarry(const Instruction& instruction, Mask lanes);

    // Loads, stores and atomics are in warp_memory.cpp.
    void load(const Instruction& instruction, Mask lanes);
    void store(const Instruction& instruction, Mask lanes);
    void atomic(const Instruction& instruction, Mask lanes);
    /// Throws Fault if it is misaligned.
    [[nodiscard]] std::uint64_t addressIn(const Instruction& instruction, int lane);
    [[nodiscard]] bool hasOneAddress(const Instruction& instruction, Mask lanes) const;
    /// Throws Fault unless the access lies in the frame of a function that is running.
    [[nodiscard]] std::uint32_t localOffset(const Instruction& instruction, std::uint64_t address) const;
    /// The checked bytes at an address of shared or global memory.
    [[nodiscard]] std::byte* bytesAt(const Instruction& instruction, std::uint64_t address, Access access, int lane);
    /// Checks the usual access of many addresses, which is of one value in one allocation, and gives each lane's offset
    /// from the byte that it returns. Returns null for any other.
    [[nodiscard]] std::byte* inOneAllocation(const Instruction& instruction, Mask lanes, Access access,
                                             std::uint64_t* offsets);
    [[nodiscard]] const std::byte* readable(const Instruction& instruction, std::uint64_t address, int lane);
    [[nodiscard]] std::byte* localBytes(std::uint32_t offset, int lane);

    [[nodiscard]] Register& operand(const Instruction& instruction, int place) const
    {
        return m_registers[instruction.operands[place]];
    }
    [[nodiscard]] static std::uint64_t valueIn(const Register& values, bool isWide, int lane)
    {
        return isWide ? values.wide[lane] : values.narrow.lane[lane];
    }
    static void setValue(Register& values, bool isWide, int lane, std::uint64_t value)
    {
        if (isWide)
            values.wide[lane] = value;
        else
            values.narrow.lane[lane] = static_cast<std::uint32_t>(value);
    }

    const Program& m_program;
    const LaneRoutines& m_lanes;
    std::unique_ptr<Register[]> m_registers;
    std::unique_ptr<Row[]> m_local;
    std::vector<std::uint8_t> m_isRunning; ///< by routine

    LaunchContext* m_context = nullptr;
    Path m_path;
    std::vector<Path> m_waiting;
    Mask m_living = 0;  ///< the lanes that have not exited
    int m_lastLane = 0; ///< to access memory, which a fault is blamed on
    WarpCounts m_counts;
};

/// Calls `visit(lane)` for each of `lanes`, from the lowest.
template <class Visit>
void forEachLane(Mask lanes, const Visit& visit)
{
    for (; lanes != 0; lanes &= lanes - 1)
        visit(__builtin_ctz(lanes));
}

} // namespace warpfit::ptx

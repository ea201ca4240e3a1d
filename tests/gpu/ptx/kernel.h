#pragma once

#include "tests/gpu/ptx/warp.h"

namespace warpfit::ptx {

/// What a kernel's launches have done. docs/gpu.md defines the counts.
struct KernelCounts {
    std::uint64_t launches = 0;
    std::uint64_t blocks = 0;
    std::uint64_t warps = 0;
    WarpCounts total;
    std::uint64_t longestWarpInstructions = 0;
    std::uint64_t criticalInstructions = 0;

    void add(const KernelCounts& other);
};

struct LaunchShape {
    dim3 grid;
    dim3 block;
    std::size_t sharedBytes = 0; ///< beside the kernel's own
};

/// A program on one card, with the warps that run it.
class Kernel {
public:
    explicit Kernel(Program program) : m_program(std::move(program)) {}

    [[nodiscard]] const Program& program() const { return m_program; }
    [[nodiscard]] const KernelCounts& counts() const { return m_counts; }

    /// Runs the blocks one at a time, from the last, since a card keeps no order either. Throws Fault.
    void run(const LaunchShape& shape, std::span<const std::byte> parameters, GlobalMemory& memory, Timeline& time);

private:
    void runBlock(LaunchContext& context, uint3 index, KernelCounts& counts);

    Program m_program;
    std::vector<std::unique_ptr<Warp>> m_warps; ///< as many as have waited at a barrier together
    KernelCounts m_counts;
};

} // namespace warpfit::ptx

#include "tests/gpu/ptx/kernel.h"

#include "tests/gpu/ptx/fault.h"

#include <algorithm>
#include <utility>

namespace warpfit::ptx {

void KernelCounts::add(const KernelCounts& other)
{
    launches += other.launches;
    blocks += other.blocks;
    warps += other.warps;
    total.instructions += other.total.instructions;
    total.activeLanes += other.total.activeLanes;
    total.localStores += other.total.localStores;
    longestWarpInstructions = std::max(longestWarpInstructions, other.longestWarpInstructions);
    criticalInstructions += other.criticalInstructions;
}

void Kernel::run(const LaunchShape& shape, std::span<const std::byte> parameters, GlobalMemory& memory, Timeline& time)
{
    CheckedMemory shared(m_program.sharedBytes + shape.sharedBytes, true);
    LaunchContext context{shape.grid, shape.block, parameters, memory, shared, time};
    const dim3 grid = shape.grid;
    KernelCounts counts{.launches = 1, .blocks = std::uint64_t{grid.x} * grid.y * grid.z};
    time.launch = time.now + 1;
    for (std::uint64_t block = counts.blocks; block-- > 0;) {
        runBlock(context,
                 {static_cast<unsigned>(block % grid.x), static_cast<unsigned>(block / grid.x % grid.y),
                  static_cast<unsigned>(block / grid.x / grid.y)},
                 counts);
    }
    counts.criticalInstructions = counts.longestWarpInstructions;
    m_counts.add(counts);
}

void Kernel::runBlock(LaunchContext& context, uint3 index, KernelCounts& counts)
{
    Timeline& time = context.time;
    std::vector<Warp*> waiting;
    const auto runToBarrier = [&](Warp& warp) {
        time.warp = ++time.now;
        if (warp.run())
            counts.add({.warps = 1, .total = warp.counts(), .longestWarpInstructions = warp.counts().instructions});
        else
            waiting.push_back(&warp);
    };

    time.block = time.phase = time.now + 1;
    for (unsigned first = 0; first < context.block.x * context.block.y * context.block.z; first += warpLanes) {
        if (m_warps.size() == waiting.size())
            m_warps.push_back(std::make_unique<Warp>(m_program));
        Warp& idle = *m_warps[waiting.size()];
        idle.start(context, index, first);
        runToBarrier(idle);
    }
    while (!waiting.empty()) {
        if (std::ranges::count(waiting, waiting.front()->position(), &Warp::position) != std::ssize(waiting))
            throw Fault("the warps of a block wait at different barriers", cudaErrorLaunchFailure);
        time.phase = time.now + 1;
        for (Warp* warp : std::exchange(waiting, {}))
            runToBarrier(*warp);
    }
}

} // namespace warpfit::ptx

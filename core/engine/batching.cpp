#include "core/engine/batching.h"

#include "core/engine/devices/time_estimates.h"

#include <algorithm>

namespace warpfit {
namespace {

/// Shrinks the batch, and then the number of slots, until all slots together need no more than `budget`.
Batching within(Batching batching, Footprint need, std::int64_t itemsPerBlock, std::size_t budget)
{
    const std::size_t slotsThatFit = budget / std::max<std::size_t>(need.bytes(itemsPerBlock), 1);
    batching.slotCount = static_cast<int>(std::clamp<std::size_t>(slotsThatFit, 1, batching.slotCount));
    if (need.bytesPerItem > 0) {
        const std::size_t share = budget / batching.slotCount;
        const std::size_t items = (share - std::min(share, need.fixedBytes)) / need.bytesPerItem;
        const auto blocks = static_cast<std::int64_t>(items / itemsPerBlock);
        batching.blocksPerBatch = std::clamp<std::int64_t>(blocks, 1, batching.blocksPerBatch);
    }
    return batching;
}

} // namespace

int gpuSlotCount(int threads)
{
    return std::clamp(threads, 3, 16);
}

std::int64_t evenBatchItems(std::int64_t most, std::int64_t items, int threads)
{
    const std::int64_t share = (items + threads - 1) / threads;
    while (most > 1 && share % most != 0 && share < 16 * most)
        --most;
    return most;
}

Batching planBatching(const StagePlan& plan, const Performance& performance, DeviceKind kind, int slotCount,
                      std::size_t gpuBudgetBytes)
{
    const bool onGpu = kind == DeviceKind::Gpu;
    std::int64_t items = performance.batchItems.value_or(onGpu ? plan.gpuBatchItems : plan.cpuBatchItems);
    // Cancelling waits for the batches under way, so none may take long.
    constexpr double longestBatchSeconds = 0.25;
    const double each = onGpu ? gpuSecondsPerItem(plan, {}, 1) : plan.cpuSecondsPerItem;
    if (each > 0 && !plan.stopsWithinBatch)
        items = std::min(items, static_cast<std::int64_t>(longestBatchSeconds / each));

    Batching batching{
        .slotCount = static_cast<int>(std::clamp<std::int64_t>(plan.blocks, 1, slotCount)),
        .blocksPerBatch = std::max<std::int64_t>(std::min(items / plan.itemsPerBlock, plan.blocks), 1),
    };
    const std::size_t hostBudget =
        performance.hostBudgetBytes - std::min(performance.hostBudgetBytes, plan.resultBytes);
    batching = within(batching, plan.host, plan.itemsPerBlock, hostBudget);
    return onGpu ? within(batching, plan.gpu, plan.itemsPerBlock, gpuBudgetBytes) : batching;
}

std::optional<Batching> halved(Batching batching)
{
    if (batching.blocksPerBatch > 1)
        batching.blocksPerBatch /= 2;
    else if (batching.slotCount > 1)
        batching.slotCount /= 2;
    else
        return std::nullopt;
    return batching;
}

std::int64_t turnBlocks(const StagePlan& plan, DeviceKind kind, int threads, int ranks)
{
    const std::int64_t share = std::max<std::int64_t>((plan.blocks + ranks - 1) / ranks, 1);
    if (plan.isRepeated)
        return share;
    // Short turns balance the work among ranks, and long ones need fewer messages.
    const bool onGpu = kind == DeviceKind::Gpu;
    const double itemsInTime =
        0.25 / std::max(onGpu ? gpuSecondsPerItem(plan, {}, threads) : plan.cpuSecondsPerItem / threads, 1e-12);
    const auto inTime = static_cast<std::int64_t>(itemsInTime) / plan.itemsPerBlock;
    const std::int64_t filling = plan.gpuBatchItems / plan.itemsPerBlock;
    const std::int64_t least = onGpu ? (plan.stopsWithinBatch ? filling : std::min(filling, inTime)) : threads;
    return std::clamp<std::int64_t>(std::max(std::min(inTime, share / 32), least), 1, share);
}

std::size_t minHostBytes(const StagePlan& plan)
{
    return plan.resultBytes + plan.host.bytes(std::min(plan.itemsPerBlock, plan.items));
}

} // namespace warpfit

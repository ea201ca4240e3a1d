#pragma once

#include "core/engine/performance.h"
#include "core/engine/stage.h"

namespace warpfit {

/// How a stage is fed to an engine.
struct Batching {
    int slotCount = 1;
    std::int64_t blocksPerBatch = 1;
};

/// The number of slots that a GPU gets for this many host threads. Three are needed to overlap filling, copying and
/// computing.
[[nodiscard]] int gpuSlotCount(int threads);

/// The largest batch size, up to `most`, that shares `items` among the threads nearly as evenly as single items would.
[[nodiscard]] std::int64_t evenBatchItems(std::int64_t most, std::int64_t items, int threads);

/// Fits batches into the host's budget and, on a GPU, into `gpuBudgetBytes`. At least one slot gets one block.
[[nodiscard]] Batching planBatching(const StagePlan& plan, const Performance& performance, DeviceKind kind,
                                    int slotCount, std::size_t gpuBudgetBytes);

/// The next thing to try after running out of memory: half the batch, then half the slots.
[[nodiscard]] std::optional<Batching> halved(Batching batching);

/// How many consecutive blocks a rank takes at a time.
[[nodiscard]] std::int64_t turnBlocks(const StagePlan& plan, DeviceKind kind, int threads, int ranks);

/// The least host memory that the stage can be streamed in.
[[nodiscard]] std::size_t minHostBytes(const StagePlan& plan);

} // namespace warpfit

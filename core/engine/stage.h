#pragma once

#include "core/engine/block_output.h"
#include "core/engine/devices/kernel_sample.h"

#include <memory>
#include <string>
#include <vector>

namespace warpfit {

/// Consecutive blocks or items.
struct IndexRange {
    std::int64_t first = 0;
    std::int64_t count = 0;

    [[nodiscard]] std::int64_t end() const { return first + count; }
};

/// The memory that a slot needs for a batch.
struct Footprint {
    std::size_t fixedBytes = 0;   ///< whatever the batch size
    std::size_t bytesPerItem = 0; ///< input, scratch and output

    [[nodiscard]] std::size_t bytes(std::int64_t items) const
    {
        return fixedBytes + bytesPerItem * static_cast<std::size_t>(items);
    }
};

/// What a checkpoint keeps of a stage.
enum class CheckpointPolicy : std::uint8_t {
    Blocks,
    Outcome, ///< for one of many short stages, whose blocks add up to little
    States,  ///< nothing: the stage is a step of a long series, which saves its own state
    Nothing, ///< it is quicker to compute than to store or send, so each rank does all of it
};

/// A guess at what a stage costs on an H100, from which other cards' times are estimated until they have been measured.
struct GpuCost {
    double secondsPerItem = 0; ///< the kernels' time, when there are enough items to fill the card
    double serialSeconds = 0;  ///< the time of one thread's work, however few items there are
    double linkBytesPerItem = 0;
    double hostSecondsPerItem = 0; ///< one core's time for the work that stays on the host
    bool needsDouble = false;
};

/// How many times longer a single GPU thread takes than a CPU core that uses SIMD.
constexpr double gpuThreadSlowdown = 100;

/// The size and cost of a stage, from which its device and batch size are chosen.
struct StagePlan {
    std::string name; ///< "Fitting"
    std::string unit; ///< what its items are called: "fits"
    std::string work; ///< the kind of work, under which devices' timings are kept: "spot fits"
    /// Raise it whenever the layout or the arithmetic of its blocks changes, so that older checkpoints are not used.
    int layout = 1;
    std::int64_t items = 0;
    std::int64_t blocks = 0;
    std::int64_t itemsPerBlock = 1; ///< at most
    std::int64_t seriesItems = 0;   ///< the total items, if this is one of several stages that count as one
    bool countsProgress = true;     ///< false where the analysis has a count of its own, over many stages
    Footprint host;
    Footprint gpu;
    std::size_t resultBytes = 0;    ///< what is kept of all blocks, where that is known beforehand
    std::int64_t cpuBatchItems = 1; ///< what a core works on best, if that leaves work for the others
    std::int64_t gpuBatchItems = 1; ///< enough to keep a card busy; more would only lengthen the pipeline's filling
    bool stopsWithinBatch = false;  ///< whether its workers watch for cancellation, so that a batch may take long
    double cpuSecondsPerItem = 0;   ///< roughly, on one core
    GpuCost gpuCost;
    double repeats = 1; ///< how many such stages the device is being chosen for
    CheckpointPolicy checkpointPolicy = CheckpointPolicy::Blocks;
    /// Whether the stage is repeated over the same data, so that each rank should keep one consecutive share.
    bool isRepeated = false;
    std::uint64_t fingerprint = 0; ///< identifies its input, if rounding in earlier work could change that

    [[nodiscard]] bool isKept() const
    {
        return checkpointPolicy == CheckpointPolicy::Blocks || checkpointPolicy == CheckpointPolicy::Outcome;
    }
};

/// Computes a stage's blocks in one slot.
class BlockWorker {
public:
    virtual ~BlockWorker() = default;

    /// One output for each of `blocks`. A block's output must not depend on the batch that it is in.
    [[nodiscard]] virtual std::vector<BlockOutput> compute(IndexRange blocks) = 0;
};

/// One pass of an analysis over numbered blocks, whose bounds depend only on the job and its data.
/// Any engine may compute any block, in any order and more than once; each is collected once, in order.
class Stage {
public:
    virtual ~Stage() = default;

    [[nodiscard]] virtual StagePlan plan() const = 0;
    [[nodiscard]] virtual std::int64_t itemsIn(std::int64_t block) const = 0;
    /// Makes the worker for a slot. Several threads may call it at once.
    [[nodiscard]] virtual std::unique_ptr<BlockWorker> makeWorker(Slot& slot) const = 0;
    virtual void collect(std::int64_t block, BlockOutput output) = 0;
    /// The samples that check a card: one for each kernel that the stage's workers use on it.
    [[nodiscard]] virtual std::vector<KernelSample> samples() const { return {}; }

    /// Under CheckpointPolicy::Outcome, `outcome` gives the combined result of all the blocks, and `adopt` restores
    /// that result instead of collecting them.
    [[nodiscard]] virtual BlockOutput outcome() const { return {}; }
    virtual void adopt(const BlockOutput& /*outcome*/) {}
};

} // namespace warpfit

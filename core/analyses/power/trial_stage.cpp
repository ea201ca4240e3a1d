#include "core/analyses/power/trial_stage.h"

#include "core/math/statistics.h"

#include <bit>

namespace warpfit::power {
namespace {

/// The plan, but for its count of blocks.
StagePlan planFor(const std::vector<TrialDesign>& designs, std::int64_t trials)
{
    int mostPatients = 1;
    int scratchLength = 1;
    double meanPatients = 0;
    for (const TrialDesign& design : designs) {
        mostPatients = std::max(mostPatients, design.total());
        scratchLength = std::max(scratchLength, design.scratchLength());
        meanPatients += design.total() / static_cast<double>(designs.size());
    }
    // Blocks are powers of two, so that none straddles 2³². They are short enough to cancel and to share among
    // threads, and in a long run long enough for the collector to keep up with a GPU.
    const bool binary = !designs.empty() && designs.front().model == OutcomeModel::Binary;
    const std::int64_t longest = binary ? std::clamp((1 << 20) / mostPatients, 32, 1 << 13) : 1 << 19;
    const std::int64_t perBlock = std::min(std::max<std::int64_t>(trials / 256, binary ? 512 : 8192), longest);
    const double cpuSeconds = binary ? 7e-9 * meanPatients + 1e-7 : 5e-8;
    // A thread takes a whole trial, so the few large trials that fit in a batch leave most of a card idle.
    const std::int64_t gpuBatch = binary ? (1 << 24) / std::max(mostPatients, 64) : 1 << 24;
    const double gpuInCores = std::min(static_cast<double>(gpuBatch) / 40, 200.0);
    return {.name = "Simulating",
            .unit = "trials",
            .items = trials * std::ssize(designs),
            .itemsPerBlock = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(perBlock))),
            .host = {.fixedBytes = scratchLength * sizeof(LaneStorage)},
            .gpu = {.bytesPerItem = scratchLength > 1 ? scratchLength * sizeof(float) : 0},
            .gpuBatchItems = gpuBatch,
            .cpuSecondsPerItem = cpuSeconds,
            .gpuSecondsPerItem = cpuSeconds / gpuInCores};
}

} // namespace

class TrialStage::Worker final : public BlockWorker {
public:
    Worker(const TrialStage& stage, Slot& slot) : m_stage(stage), m_slot(slot), m_kernels(stage.m_kernels.make(slot)) {}

    std::vector<BlockOutput> compute(IndexRange blocks) override
    {
        const std::span<std::byte> buffer = m_slot.lendInput(blocks.count * sizeof(TrialTask));
        const std::span tasks(reinterpret_cast<TrialTask*>(buffer.data()), blocks.count);
        for (std::int64_t i = 0; i < blocks.count; ++i)
            std::construct_at(&tasks[i], m_stage.taskOf(blocks.first + i));
        std::vector<BlockOutput> outputs;
        for (const Tally& tally : m_kernels->simulate(tasks))
            appendArray(outputs.emplace_back(), std::span(&tally, 1));
        return outputs;
    }

private:
    const TrialStage& m_stage;
    Slot& m_slot;
    std::unique_ptr<TrialKernels> m_kernels;
};

TrialStage::TrialStage(std::vector<TrialDesign> designs, std::int64_t trials, std::uint64_t seed,
                       const TrialFactories& kernels)
    : m_designs(std::move(designs)), m_trials(trials), m_seed(seed), m_kernels(kernels),
      m_plan(planFor(m_designs, trials)), m_blocksPerDesign(divideUp(trials, m_plan.itemsPerBlock)),
      m_tallies(m_designs.size())
{
    m_plan.blocks = m_blocksPerDesign * std::ssize(m_designs);
}

std::unique_ptr<BlockWorker> TrialStage::makeWorker(Slot& slot) const
{
    return std::make_unique<Worker>(*this, slot);
}

void TrialStage::collect(std::int64_t block, BlockOutput output)
{
    m_tallies[block / m_blocksPerDesign] += BlockReader(output).array<Tally>().at(0);
}

TrialTask TrialStage::taskOf(std::int64_t block) const
{
    const std::int64_t first = block % m_blocksPerDesign * m_plan.itemsPerBlock;
    return {m_designs[block / m_blocksPerDesign], m_seed, static_cast<std::uint64_t>(first),
            static_cast<int>(std::min(m_plan.itemsPerBlock, m_trials - first))};
}

} // namespace warpfit::power

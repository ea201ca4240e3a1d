#include "core/analyses/power/tasks/trial_stage.h"

#include "core/analyses/power/tasks/trial_samples.h"
#include "core/engine/progress.h"
#include "core/math/statistics.h"

#include <bit>

namespace warpfit::power {

class TrialStage::Worker final : public TypedWorker<Block> {
public:
    Worker(const TrialStage& stage, Slot& slot) : m_stage(stage), m_slot(slot), m_kernels(stage.m_kernels.make(slot)) {}

    std::vector<Block> computeBlocks(IndexRange blocks) override
    {
        TrialBatch batch{.network = m_stage.m_options.network.get(),
                         .mixedPrecision = m_stage.m_options.mixedPrecision};
        const std::span<std::byte> buffer = m_slot.lendInput(blocks.count * sizeof(TrialTask));
        const std::span tasks(reinterpret_cast<TrialTask*>(buffer.data()), blocks.count);
        for (std::int64_t i = 0; i < blocks.count; ++i) {
            const TrialCondition& condition = m_stage.m_conditions[(blocks.first + i) / m_stage.m_blocksPerCondition];
            batch.place(*std::construct_at(&tasks[i], m_stage.taskOf(blocks.first + i)), condition.looks,
                        condition.given ? std::span(condition.given->scratch) : std::span<const float>());
        }
        batch.tasks = tasks;
        const TrialOutput output = m_kernels->run(batch, m_stage.m_stop);
        throwIfStopped(m_stage.m_stop);

        std::vector<Block> outputs;
        for (const TrialTask& task : tasks) {
            outputs.emplace_back(output.sums.subspan(task.firstSum, task.sumCount() + task.histogram.bins),
                                 output.values.subspan(task.firstValue, task.valueCount()));
        }
        return outputs;
    }

private:
    const TrialStage& m_stage;
    Slot& m_slot;
    std::unique_ptr<TrialKernels> m_kernels;
};

TrialStage::TrialStage(std::vector<TrialCondition> conditions, RunOptions options, const TrialFactories& kernels,
                       std::string name, std::stop_token stop)
    : m_conditions(std::move(conditions)), m_options(std::move(options)), m_kernels(kernels), m_stop(std::move(stop))
{
    for (TrialCondition& condition : m_conditions) {
        throwIfStopped(m_stop);
        planSchedule(condition);
    }
    makePlan(std::move(name));
}

void TrialStage::makePlan(std::string name)
{
    const auto count = static_cast<double>(m_conditions.size());
    const auto trials = static_cast<double>(m_options.trials);
    double meanSeconds = 0;
    double maxSeconds = 1e-8;
    double keptBytes = 0;
    std::size_t scratchLength = 0;
    std::size_t valueBytes = 0;
    std::size_t gpuBytes = 0;
    Method costliest = Method::Student;
    for (const TrialCondition& condition : m_conditions) {
        const TrialTask task = taskFor(condition, m_options);
        meanSeconds += secondsFor(task) / count;
        costliest = secondsFor(task) >= maxSeconds ? task.method : costliest;
        gpuBytes = std::max(gpuBytes, gpuBytesFor(task));
        maxSeconds = std::max(maxSeconds, secondsFor(task));
        scratchLength = std::max<std::size_t>(scratchLength, task.scratch.length);
        const std::size_t bytes = condition.looks.size() * task.valuesPerLook() * sizeof(float);
        valueBytes = std::max(valueBytes, bytes);
        keptBytes += trials * static_cast<double>(bytes);
    }

    // Blocks are powers of two, so that none straddles 2³². They are short enough to cancel and to share among threads,
    // and in a long run long enough for the collector to keep up with a GPU.
    const bool isNeural = m_options.engine == PosteriorEngine::Neural;
    const double longest = std::min({0.03 / maxSeconds, 0x1p19, 0x1p22 / static_cast<double>(valueBytes + 1)});
    const double wanted =
        std::max(std::min(std::max(trials / 256, 5e-4 / maxSeconds), longest), isNeural ? 64.0 : widestLanes);
    const auto perBlock = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(wanted)));
    m_blocksPerCondition = divideUp(m_options.trials, perBlock);

    const auto gpuBatch =
        static_cast<std::int64_t>(std::clamp(0x1p28 / static_cast<double>(gpuBytes + 16), 256.0, 0x1p24));
    // A thread takes a whole trial, so the few long trials that fit in a batch leave most of a card idle.
    const double gpuInCores = std::min(static_cast<double>(gpuBatch) / gpuThreadSlowdown, 200.0);
    const bool isSampled = m_options.engine == PosteriorEngine::Mcmc;
    m_plan = {.name = std::move(name),
              .unit = isSampled ? "MCMC trials" : "trials",
              .work = nameOf(costliest),
              .layout = 2,
              .items = m_options.trials * std::ssize(m_conditions),
              .blocks = m_blocksPerCondition * std::ssize(m_conditions),
              .itemsPerBlock = perBlock,
              .host = {.fixedBytes = scratchLength * sizeof(LaneStorage), .bytesPerItem = 3 * valueBytes},
              .gpu = {.bytesPerItem = gpuBytes + valueBytes},
              .resultBytes = static_cast<std::size_t>(std::min(keptBytes, 1e18)),
              .gpuBatchItems = isNeural ? std::numeric_limits<std::int64_t>::max() : gpuBatch,
              .stopsWithinBatch = isSampled,
              .cpuSecondsPerItem = meanSeconds,
              .gpuCost = {.secondsPerItem = meanSeconds / gpuInCores,
                          .serialSeconds = maxSeconds * gpuThreadSlowdown,
                          .linkBytesPerItem = keptBytes / (count * trials),
                          .needsDouble = isSampled}};
}

std::int64_t TrialStage::itemsIn(std::int64_t block) const
{
    return std::min(m_plan.itemsPerBlock, m_options.trials - block % m_blocksPerCondition * m_plan.itemsPerBlock);
}

std::unique_ptr<BlockWorker> TrialStage::makeWorker(Slot& slot) const
{
    return std::make_unique<Worker>(*this, slot);
}

void TrialStage::take(std::int64_t number, Block block)
{
    if (number % m_blocksPerCondition == 0) {
        const TrialTask task = taskOf(number);
        m_tallies.emplace_back(task).values.reserve(m_options.trials * task.design.schedule.looks *
                                                    task.valuesPerLook());
    }
    const auto [sums, values] = block.arrays();
    m_tallies.back().add(itemsIn(number), sums, values);
    if ((number + 1) % m_blocksPerCondition == 0)
        m_tallies.back().finish(taskOf(number).histogram);
}

std::vector<KernelSample> TrialStage::samples() const
{
    return trialSamples(m_conditions, m_options, m_kernels, m_stop);
}

TrialTask TrialStage::taskOf(std::int64_t block) const
{
    const std::int64_t condition = block / m_blocksPerCondition;
    TrialTask task = taskFor(m_conditions[condition], m_options);
    if (!m_options.histograms.empty())
        task.histogram = m_options.histograms[condition];
    task.firstTrial += block % m_blocksPerCondition * m_plan.itemsPerBlock;
    task.count = static_cast<int>(itemsIn(block));
    return task;
}

} // namespace warpfit::power

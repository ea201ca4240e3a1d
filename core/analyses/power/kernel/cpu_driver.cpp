#include "core/analyses/power/kernel/interface.h"
#include "core/analyses/power/kernel/simd_routines.h"
#include "core/analyses/power/neural/learning_routines.h"
#include "core/engine/pipeline.h"

namespace warpfit::power {
namespace {

class CpuTrialKernels final : public TrialKernels {
public:
    explicit CpuTrialKernels(SimdSet set)
        : m_routines(WARPFIT_FOR_SIMD_SET(set, trialRoutines)), m_learning(WARPFIT_FOR_SIMD_SET(set, learningRoutines))
    {
    }

    TrialOutput run(const TrialBatch& batch, const std::stop_token& stop) override
    {
        m_sums.assign(batch.sumCount, 0);
        m_values.resize(batch.valueCount);
        const TrialArrays arrays{
            batch.looks.data(),
            batch.given.data(),
            m_sums.data(),
            m_values.data(),
            batch.network,
            [](const void* token) { return static_cast<const std::stop_token*>(token)->stop_requested(); },
            &stop};
        for (const TrialTask& task : batch.tasks) {
            m_scratch.resize(task.scratch.length);
            m_routines.run(task, arrays, m_scratch.data());
        }
        return {m_sums, m_values};
    }

    std::vector<float> learn(const TrainingOptions& training, std::span<const float> examples, AdamState& adamState,
                             int threads) override
    {
        std::vector<float> losses(training.steps);
        m_scratch.assign(TrainingArrays::workLength / widestLanes, {});
        const TrainingArrays arrays{training, &adamState, examples.data(), losses.data(),
                                    reinterpret_cast<float*>(m_scratch.data())};
        parallelRounds(
            training.steps, shardCount, threads,
            [&](int step, int shard) { m_learning.findGradient(arrays, step, shard); },
            [&](int step) { m_learning.takeStep(arrays, step); });
        return losses;
    }

private:
    const TrialRoutines& m_routines;
    const LearningRoutines& m_learning;
    std::vector<LaneStorage> m_scratch;
    std::vector<std::int64_t> m_sums;
    std::vector<float> m_values;
};

} // namespace

void TrialBatch::place(TrialTask& task, std::span<const Look> ownLooks, std::span<const float> ownGiven)
{
    task.firstLook = std::ssize(looks);
    task.firstGiven = std::ssize(given);
    task.firstSum = sumCount;
    task.firstValue = valueCount;
    looks.insert(looks.end(), ownLooks.begin(), ownLooks.end());
    given.insert(given.end(), ownGiven.begin(), ownGiven.end());
    sumCount += task.sumCount() + task.histogram.bins;
    valueCount += task.valueCount();
}

std::unique_ptr<TrialKernels> makeCpuTrialKernels(SimdSet set)
{
    return std::make_unique<CpuTrialKernels>(set);
}

} // namespace warpfit::power

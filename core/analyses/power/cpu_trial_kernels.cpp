#include "core/analyses/power/trial_kernels.h"
#include "core/analyses/power/trial_routines.h"

namespace warpfit::power {
namespace {

class CpuTrialKernels final : public TrialKernels {
public:
    explicit CpuTrialKernels(const TrialRoutines& routines) : m_routines(routines) {}

    TrialOutput run(const TrialBatch& batch, const std::stop_token& stop) override
    {
        m_sums.assign(batch.sumCount, 0);
        m_values.resize(batch.valueCount);
        const TrialArrays arrays{
            batch.looks.data(),
            batch.covariates.data(),
            m_sums.data(),
            m_values.data(),
            [](const void* token) { return static_cast<const std::stop_token*>(token)->stop_requested(); },
            &stop};
        for (const TrialTask& task : batch.tasks) {
            m_scratch.resize(task.scratch.length);
            m_routines.run(task, arrays, m_scratch.data());
        }
        return {m_sums, m_values};
    }

private:
    const TrialRoutines& m_routines;
    std::vector<LaneStorage> m_scratch;
    std::vector<std::int64_t> m_sums;
    std::vector<float> m_values;
};

} // namespace

void TrialBatch::place(TrialTask& task, std::span<const Look> ownLooks, std::span<const float> ownCovariates)
{
    task.firstLook = std::ssize(looks);
    task.firstCovariate = std::ssize(covariates);
    task.firstSum = sumCount;
    task.firstValue = valueCount;
    looks.insert(looks.end(), ownLooks.begin(), ownLooks.end());
    covariates.insert(covariates.end(), ownCovariates.begin(), ownCovariates.end());
    sumCount += task.sumCount() + task.histogram.bins;
    valueCount += task.valueCount();
}

std::unique_ptr<TrialKernels> makeCpuTrialKernels(SimdSet set)
{
    return std::make_unique<CpuTrialKernels>(WARPFIT_FOR_SIMD_SET(set, trialRoutines));
}

} // namespace warpfit::power

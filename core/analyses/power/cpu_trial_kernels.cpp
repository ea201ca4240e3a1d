#include "core/analyses/power/trial_kernels.h"
#include "core/analyses/power/trial_routines.h"

namespace warpfit::power {
namespace {

class CpuTrialKernels final : public TrialKernels {
public:
    explicit CpuTrialKernels(const TrialRoutines& routines) : m_routines(routines) {}

    std::vector<Tally> simulate(std::span<const TrialTask> tasks) override
    {
        std::vector<Tally> tallies;
        for (const TrialTask& task : tasks) {
            m_scratch.resize(task.design.scratchLength());
            tallies.push_back(m_routines.simulate(task, m_scratch.data()));
        }
        return tallies;
    }

private:
    const TrialRoutines& m_routines;
    std::vector<LaneStorage> m_scratch;
};

} // namespace

std::unique_ptr<TrialKernels> makeCpuTrialKernels(SimdSet set)
{
    return std::make_unique<CpuTrialKernels>(WARPFIT_FOR_SIMD_SET(set, trialRoutines));
}

} // namespace warpfit::power

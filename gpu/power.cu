#include "core/analyses/power/trial_kernel.h"
#include "gpu/gpu.h"
#include "gpu/launch.cuh"

#include <algorithm>

namespace warpfit::gpu {
namespace {

using namespace power;

/// Whole warps share each task, and each thread takes every `threadsPerTask`th trial.
template <OutcomeModel model>
struct RunTrials {
    const TrialTask* tasks;
    Tally* tallies;
    int threadsPerTask;
    float* scratch; ///< interleaved; null if one float a trial is enough
    std::ptrdiff_t threads;

    WARPFIT_DEVICE void operator()(std::int64_t thread) const
    {
        const TrialTask& task = tasks[thread / threadsPerTask];
        float single = 0;
        const Strided<float> own = scratch ? Strided<float>{scratch + thread, threads} : Strided<float>{&single, 0};
        Tally tally;
        for (auto trial = static_cast<int>(thread % threadsPerTask); trial < task.count; trial += threadsPerTask)
            runTrials<model>(task, trial, own, tally);

        Tally& total = tallies[thread / threadsPerTask];
        addFromWarp(&total.efficacy, tally.efficacy);
        addFromWarp(&total.futility, tally.futility);
        addFromWarp(&total.events, tally.events);
        addFromWarp(&total.probability, tally.probability);
    }
};

class CudaTrialKernels final : public TrialKernels {
public:
    explicit CudaTrialKernels(CudaSlot& slot) : m_slot(slot) {}

    std::vector<Tally> simulate(std::span<const TrialTask> tasks) override
    {
        auto* tallies = m_slot.zeros<Tally>(Tallies, tasks.size());
        if (tasks.front().design.model == OutcomeModel::Binary)
            start<OutcomeModel::Binary>(tasks, tallies, 1);
        else
            start<OutcomeModel::Continuous>(tasks, tallies, 16); // so cheap that adding up would otherwise show
        const std::span<const Tally> fetched = m_slot.download(tallies, tasks.size());
        return {fetched.begin(), fetched.end()};
    }

private:
    enum BufferName : std::uint8_t { Tasks, Tallies, Scratch };

    template <OutcomeModel model>
    void start(std::span<const TrialTask> tasks, Tally* tallies, int trialsPerThread)
    {
        int mostTrials = 0;
        int scratchLength = 0;
        for (const TrialTask& task : tasks) {
            mostTrials = std::max(mostTrials, task.count);
            scratchLength = std::max(scratchLength, task.design.scratchLength());
        }
        const int trialsPerWarp = trialsPerThread * threadsPerWarp;
        const int threadsPerTask = (mostTrials + trialsPerWarp - 1) / trialsPerWarp * threadsPerWarp;
        const std::ptrdiff_t threads = threadsPerTask * std::ssize(tasks);
        float* scratch = scratchLength > 1 ? m_slot.allocate<float>(Scratch, threads * scratchLength) : nullptr;
        launch(m_slot, threads,
               RunTrials<model>{m_slot.upload(Tasks, tasks), tallies, threadsPerTask, scratch, threads});
    }

    CudaSlot& m_slot;
};

} // namespace

std::unique_ptr<TrialKernels> makeTrialKernels(Slot& slot)
{
    return std::make_unique<CudaTrialKernels>(dynamic_cast<CudaSlot&>(slot));
}

} // namespace warpfit::gpu

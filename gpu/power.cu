#include "core/analyses/power/kernel/trial.h"
#include "core/analyses/power/trial_kernels.h"
#include "gpu/gpu.h"
#include "gpu/launch.cuh"
#include "gpu/learning.h"

#include <cuda_fp16.h>

#include <algorithm>

namespace warpfit::gpu {
namespace {

using namespace power;

/// Whole warps share each task, and each thread takes every `threadsPerTask`th trial.
template <Method method, class Weight>
struct RunTrials {
    const TrialTask* tasks;
    TrialArrays arrays;
    int threadsPerTask;
    float* scratch; ///< interleaved
    std::ptrdiff_t threads;

    WARPFIT_DEVICE void operator()(std::int64_t thread) const
    {
        const TrialTask& task = tasks[thread / threadsPerTask];
        if (task.method != method)
            return;
        auto* totals = reinterpret_cast<std::uint64_t*>(arrays.sums + task.firstSum);
        std::uint64_t* bins = totals + task.sumCount();
        std::int64_t sums[sumIndex(mostLooks)];
        for (int i = 0; i < task.sumCount(); ++i)
            sums[i] = 0;
        for (auto trial = static_cast<int>(thread % threadsPerTask); trial < task.count; trial += threadsPerTask)
            RunOf<method, float, Weight>(task, arrays, trial, {scratch + thread, threads}, sums).run([bins](int bin) {
                addOne(bins + bin);
            });
        for (int i = 0; i < task.sumCount(); ++i)
            addFromWarp(totals + i, static_cast<std::uint64_t>(sums[i]));
    }
};

class CudaTrialKernels final : public TrialKernels {
public:
    explicit CudaTrialKernels(CudaSlot& slot) : m_slot(slot) {}

    TrialOutput run(const TrialBatch& batch, const std::stop_token& /*stop*/) override
    {
        TrialArrays arrays{
            m_slot.upload(Looks, std::span(batch.looks)), m_slot.upload(Covariates, std::span(batch.covariates)),
            m_slot.zeros<std::int64_t>(Sums, batch.sumCount), m_slot.allocate<float>(Values, batch.valueCount)};
        const TrialTask* tasks = m_slot.upload(Tasks, batch.tasks);
        start<Method::Student>(batch, tasks, arrays, 16); // so cheap that adding up would otherwise show
        start<Method::General>(batch, tasks, arrays, 1);
        start<Method::Sampled>(batch, tasks, arrays, 1);
        if (batch.network && batch.mixedPrecision && batch.tasks.front().method == Method::Neural) {
            narrow(*batch.network);
            arrays.network = m_slot.upload(Weights, std::span<const Network<__half>>(&m_narrowed, 1));
            start<Method::Neural, __half>(batch, tasks, arrays, 4);
        } else {
            arrays.network = m_slot.upload(Weights, std::span(batch.network, batch.network ? 1 : 0));
            start<Method::Neural>(batch, tasks, arrays, 4);
            start<Method::Example>(batch, tasks, arrays, 1);
        }
        return {m_slot.download(arrays.sums, batch.sumCount), m_slot.download(arrays.values, batch.valueCount, 1)};
    }

    std::vector<float> learn(const Lesson& lesson, std::span<const float> examples, Learner& learner,
                             int /*threads*/) override
    {
        return gpu::learn(m_slot, lesson, examples, learner);
    }

private:
    enum BufferName : std::uint8_t { Tasks, Looks, Covariates, Sums, Values, Weights, Scratch };

    void narrow(const Network<float>& network)
    {
        std::ranges::copy(network.parameters, m_narrowed.parameters);
        std::ranges::copy(network.mean, m_narrowed.mean);
        std::ranges::copy(network.sd, m_narrowed.sd);
        m_narrowed.inputs = network.inputs;
    }

    /// Runs the tasks that use `method`.
    template <Method method, class Weight = float>
    void start(const TrialBatch& batch, const TrialTask* tasks, const TrialArrays& arrays, int trialsPerThread)
    {
        int mostTrials = 0;
        int scratchLength = 1;
        for (const TrialTask& task : batch.tasks) {
            if (task.method == method) {
                mostTrials = std::max(mostTrials, task.count);
                scratchLength = std::max(scratchLength, task.scratch.length);
            }
        }
        const int trialsPerWarp = trialsPerThread * threadsPerWarp;
        const int threadsPerTask = (mostTrials + trialsPerWarp - 1) / trialsPerWarp * threadsPerWarp;
        const std::ptrdiff_t threads = threadsPerTask * std::ssize(batch.tasks);
        auto* scratch = m_slot.allocate<float>(Scratch + static_cast<int>(method), threads * scratchLength);
        launch(m_slot, threads, RunTrials<method, Weight>{tasks, arrays, threadsPerTask, scratch, threads});
    }

    CudaSlot& m_slot;
    Network<__half> m_narrowed;
};

} // namespace

std::unique_ptr<TrialKernels> makeTrialKernels(Slot& slot)
{
    return std::make_unique<CudaTrialKernels>(dynamic_cast<CudaSlot&>(slot));
}

} // namespace warpfit::gpu

#include "core/analyses/power/kernel/interface.h"
#include "core/analyses/power/kernel/trial.h"
#include "gpu/bounded_launch.cuh"
#include "gpu/kernels.h"
#include "gpu/learning.h"

#include <cuda_fp16.h>

#include <algorithm>
#include <new>

// Runs the trial kernels of core/analyses/power/kernel on a GPU, with one lane in each thread and a separate kernel for
// each method. Threads add their integer sums atomically, so the totals do not depend on their order. Long trials pause
// and resume across launches, and those that are still too long for a launch are run on the CPU.

namespace warpfit::gpu {
namespace {

using namespace power;

/// Each task has `threadsPerTask` consecutive threads, and each thread takes every `threadsPerTask`th trial of its
/// task.
template <Method method, class Weight>
struct RunTrials {
    const TrialTask* tasks;
    const TrialArrays* arrays;
    int threadsPerTask;
    float* scratch; ///< interleaved across the threads
    std::ptrdiff_t threads;
    // These are for methods that can pause, whose threads take one trial each.
    void* paused = nullptr;
    std::int64_t* threadSums = nullptr;
    int sumsPerThread = 0;

    __device__ bool operator()(std::int64_t thread, bool isNew) const
    {
        const auto number = static_cast<int>(thread / threadsPerTask);
        const TrialTask& task = tasks[number];
        const int firstTrial = task.method == method ? static_cast<int>(thread % threadsPerTask) : task.count;
        std::int64_t localSums[canPause<method> ? 1 : sumIndex(maxLooks, maxArms)];
        std::int64_t* sums = canPause<method> ? threadSums + thread * sumsPerThread : localSums;
        const int sumCount = task.method == method ? task.sumCount() : 0;
        for (int i = 0; isNew && i < sumCount; ++i)
            sums[i] = 0;

        auto* totals = reinterpret_cast<std::uint64_t*>(arrays->sums + task.firstSum);
        const auto addToBin = [bins = totals + sumCount](int bin) { addTo(bins + bin, 1); };
        bool isDone = true;
        if constexpr (canPause<method>) {
            if (firstTrial < task.count)
                isDone = advance(task, firstTrial, thread, isNew, sums, addToBin);
        } else {
            // A thread that has added a trial to the histogram must not start again.
            threadBudget().mayBeCrowded = threadBudget().mayBeCrowded && task.count <= threadsPerTask;
            for (int trial = firstTrial; trial < task.count; trial += threadsPerTask)
                RunOf<method, float, Weight>(task, *arrays, trial, {scratch + thread, threads}, sums).run(addToBin);
        }

        if (isSharedByWarp(isDone ? number : ~static_cast<int>(threadIdx.x))) {
            for (int i = 0; i < sumCount; ++i) {
                if (const std::uint64_t sum = sumOverWarp<unsigned long long>(sums[i]); isFirstOfWarp())
                    addTo(totals + i, sum);
            }
        } else {
            for (int i = 0; isDone && i < sumCount; ++i)
                addTo(totals + i, sums[i]);
        }
        return isDone;
    }

    template <class AddToBin>
    __device__ bool advance(const TrialTask& task, int trial, std::int64_t thread, bool isNew, std::int64_t* sums,
                            const AddToBin& addToBin) const
    {
        using Run = TrialRun<method, float, float>;
        PausedTrial<method>& saved = static_cast<PausedTrial<method>*>(paused)[thread];
        Run run = isNew ? Run(task, *arrays, trial, {scratch + thread, threads}, sums) : saved.run;
        PausedChain* chain = nullptr;
        if constexpr (method == Method::Sampled)
            chain = &saved.chain;
        if (run.run(addToBin, chain))
            return true;
        new (&saved.run) Run(run);
        return false;
    }
};

/// A thread takes several trials if they are so cheap that adding up the sums would take a noticeable share of the
/// time. Such trials are never too long for a launch.
int trialsPerThread(const TrialTask& task)
{
    const TrialSchedule& schedule = task.design.schedule;
    if (!schedule.isFixed || task.design.model.family != Family::Linear)
        return 1;
    const int posteriors = schedule.looks * task.record.margins * task.record.effects;
    return task.method == Method::Student || task.method == Method::Neural
               ? std::max((task.method == Method::Student ? 16 : 4) / posteriors, 1)
               : 1;
}

/// Consecutive trials of one task of a batch.
struct TrialRange {
    std::size_t task;
    int first;
    int count;
};

class CudaTrialKernels final : public TrialKernels {
public:
    CudaTrialKernels(CudaSlot& slot, std::unique_ptr<TrialKernels> onCpu) : m_slot(slot), m_onCpu(std::move(onCpu)) {}

    TrialOutput run(const TrialBatch& batch, const std::stop_token& stop) override
    {
        const bool isMixed = batch.network && batch.mixedPrecision && batch.tasks.front().method == Method::Neural;
        TrialArrays arrays{m_slot.upload(Looks, std::span(batch.looks)), m_slot.upload(Given, std::span(batch.given)),
                           m_slot.zeros<std::int64_t>(Sums, batch.sumCount),
                           m_slot.allocate<float>(Values, batch.valueCount)};
        if (isMixed)
            arrays.network = uploadNarrowed(*batch.network);
        else
            arrays.network = m_slot.upload(Weights, std::span(batch.network, batch.network ? 1 : 0));
        m_arrays = m_slot.upload<TrialArrays>(Arrays, {&arrays, 1});
        m_tasks = m_slot.upload(Tasks, batch.tasks);

        m_tooLong.clear();
        compute<Method::Student>(batch, stop);
        compute<Method::General>(batch, stop);
        compute<Method::ByArm>(batch, stop);
        compute<Method::Sampled>(batch, stop);
        compute<Method::Example>(batch, stop);
        isMixed ? compute<Method::Neural, __half>(batch, stop) : compute<Method::Neural>(batch, stop);
        const TrialOutput output{m_slot.download(arrays.sums, batch.sumCount),
                                 m_slot.download(arrays.values, batch.valueCount, 1)};
        return m_tooLong.empty() ? output : completedOnCpu(batch, output, stop);
    }

    std::vector<float> learn(const TrainingOptions& training, std::span<const float> examples, AdamState& adamState,
                             int /*threads*/) override
    {
        return gpu::learn(m_slot, training, examples, adamState);
    }

private:
    enum BufferName : std::uint8_t { Tasks, Arrays, Looks, Given, Sums, Values, Weights, Scratch, Paused, ThreadSums };

    const Network<__half>* uploadNarrowed(const Network<float>& network)
    {
        const auto narrowed = std::make_unique<Network<__half>>();
        std::ranges::copy(network.parameters, narrowed->parameters);
        std::ranges::copy(network.mean, narrowed->mean);
        std::ranges::copy(network.sd, narrowed->sd);
        narrowed->inputs = network.inputs;
        return m_slot.upload<Network<__half>>(Weights, {narrowed.get(), 1});
    }

    /// Runs the tasks that use `method`, and notes the trials that are too long for the card.
    template <Method method, class Weight = float>
    void compute(const TrialBatch& batch, const std::stop_token& stop)
    {
        RunTrials<method, Weight> work{.tasks = m_tasks, .arrays = m_arrays, .threadsPerTask = 0};
        int scratchLength = 1;
        for (const TrialTask& task : batch.tasks) {
            if (task.method != method)
                continue;
            // Tasks with few trials share warps; the others get whole warps.
            const int perWarp = trialsPerThread(task) * threadsPerWarp;
            const int threads = std::min((task.count + perWarp - 1) / perWarp * threadsPerWarp, task.count);
            work.threadsPerTask = std::max(work.threadsPerTask, threads);
            work.sumsPerThread = std::max(work.sumsPerThread, task.sumCount());
            scratchLength = std::max(scratchLength, task.scratch.length);
        }
        work.threads = work.threadsPerTask * std::ssize(batch.tasks);
        if (work.threads == 0)
            return;
        work.scratch = m_slot.allocate<float>(Scratch, work.threads * scratchLength);
        if constexpr (canPause<method>) {
            work.paused = m_slot.allocate<PausedTrial<method>>(Paused, work.threads);
            work.threadSums = m_slot.allocate<std::int64_t>(ThreadSums, work.threads * work.sumsPerThread);
        }
        for (const std::int64_t thread : launchBounded(m_slot, work.threads, work, stop)) {
            const TrialRange one{static_cast<std::size_t>(thread / work.threadsPerTask),
                                 static_cast<int>(thread % work.threadsPerTask), 1};
            TrialRange* last = m_tooLong.empty() ? nullptr : &m_tooLong.back();
            if (last && last->task == one.task && last->first + last->count == one.first)
                ++last->count;
            else
                m_tooLong.push_back(one);
        }
    }

    TrialOutput completedOnCpu(const TrialBatch& batch, const TrialOutput& fromCard, const std::stop_token& stop)
    {
        std::vector<TrialTask> tasks;
        tasks.reserve(m_tooLong.size());
        for (const TrialRange& range : m_tooLong)
            tasks.push_back(batch.tasks[range.task].part(range.first, range.count));
        TrialBatch rest = batch;
        rest.tasks = tasks;
        const TrialOutput fromCpu = m_onCpu->run(rest, stop);
        m_sums.resize(fromCard.sums.size());
        std::ranges::transform(fromCard.sums, fromCpu.sums, m_sums.begin(), std::plus{});
        m_values.assign(fromCard.values.begin(), fromCard.values.end());
        for (const TrialTask& task : tasks)
            std::ranges::copy(fromCpu.values.subspan(task.firstValue, task.valueCount()),
                              m_values.begin() + task.firstValue);
        return {m_sums, m_values};
    }

    CudaSlot& m_slot;
    std::unique_ptr<TrialKernels> m_onCpu;
    const TrialTask* m_tasks = nullptr; ///< this and the next point to device memory
    const TrialArrays* m_arrays = nullptr;
    std::vector<TrialRange> m_tooLong;
    std::vector<std::int64_t> m_sums; ///< this and the next hold output merged from the GPU and the CPU
    std::vector<float> m_values;
};

} // namespace

std::unique_ptr<TrialKernels> makeTrialKernels(Slot& slot, std::unique_ptr<TrialKernels> onCpu)
{
    return std::make_unique<CudaTrialKernels>(dynamic_cast<CudaSlot&>(slot), std::move(onCpu));
}

} // namespace warpfit::gpu

#pragma once

#include "core/analyses/power/kernel/task.h"
#include "core/analyses/power/neural/learning.h"
#include "core/engine/engine.h"
#include "core/engine/simd.h"

#include <span>
#include <stop_token>
#include <vector>

namespace warpfit::power {

/// A batch of tasks, with the arrays that they point into.
struct TrialBatch {
    std::span<const TrialTask> tasks; ///< in the buffer that the slot lent
    std::vector<Look> looks;
    std::vector<float> given;
    const Network<float>* network = nullptr;
    bool mixedPrecision = false; ///< the CPU ignores it
    std::int64_t sumCount = 0;
    std::int64_t valueCount = 0;

    /// Appends a task's looks and given data to the batch's arrays, and sets the task's offsets in them and in the
    /// output.
    void place(TrialTask& task, std::span<const Look> ownLooks, std::span<const float> ownGiven = {});
};

/// A batch's results, which are valid until the next call to the kernels.
struct TrialOutput {
    std::span<const std::int64_t> sums;
    std::span<const float> values;
};

/// Runs trials and training steps on one slot of a device.
class TrialKernels {
public:
    virtual ~TrialKernels() = default;

    /// The output may be incomplete once a stop has been requested.
    [[nodiscard]] virtual TrialOutput run(const TrialBatch& batch, const std::stop_token& stop) = 0;
    /// Takes a training step for each batch of `examples`, and returns each step's loss. The examples must be in the
    /// buffer that the slot lent.
    [[nodiscard]] virtual std::vector<float> learn(const TrainingOptions& training, std::span<const float> examples,
                                                   AdamState& adamState, int threads) = 0;
};

using TrialFactories = KernelFactories<TrialKernels>;

[[nodiscard]] std::unique_ptr<TrialKernels> makeCpuTrialKernels(SimdSet set);

/// The factory for a CPU's slots.
[[nodiscard]] inline std::unique_ptr<TrialKernels> cpuTrialKernels(Slot& /*slot*/)
{
    return makeCpuTrialKernels(chosenSimdSet());
}

} // namespace warpfit::power

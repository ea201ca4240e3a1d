#pragma once

#include "core/analyses/power/kernel/task.h"
#include "core/analyses/power/neural/learning.h"
#include "core/engine/engine.h"
#include "core/engine/simd.h"

#include <span>
#include <stop_token>
#include <vector>

namespace warpfit::power {

/// Tasks with the arrays that they point into.
struct TrialBatch {
    std::span<const TrialTask> tasks; ///< in the buffer that the slot lent
    std::vector<Look> looks;
    std::vector<float> covariates;
    const Network<float>* network = nullptr;
    bool mixedPrecision = false; ///< which only a GPU heeds
    std::int64_t sumCount = 0;
    std::int64_t valueCount = 0;

    /// Gives a task its place in them.
    void place(TrialTask& task, std::span<const Look> ownLooks, std::span<const float> ownCovariates = {});
};

/// Valid until the kernels' next call.
struct TrialOutput {
    std::span<const std::int64_t> sums;
    std::span<const float> values;
};

/// Trials on one slot of a device.
class TrialKernels {
public:
    virtual ~TrialKernels() = default;

    /// The output may be incomplete once a stop has been requested.
    [[nodiscard]] virtual TrialOutput run(const TrialBatch& batch, const std::stop_token& stop) = 0;
    /// Takes a step for each batch of `examples`, which are in the buffer that the slot lent, and returns its loss.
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

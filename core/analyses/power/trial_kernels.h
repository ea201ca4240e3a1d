#pragma once

#include "core/analyses/power/trial_types.h"
#include "core/engine/engine.h"
#include "core/engine/simd.h"

#include <vector>

namespace warpfit::power {

/// Trial simulation on one slot of a device.
class TrialKernels {
public:
    virtual ~TrialKernels() = default;

    /// A tally for each task. There is at least one, all have the same outcome model, and they lie in the buffer that
    /// the slot lent.
    [[nodiscard]] virtual std::vector<Tally> simulate(std::span<const TrialTask> tasks) = 0;
};

using TrialFactories = KernelFactories<TrialKernels>;

[[nodiscard]] std::unique_ptr<TrialKernels> makeCpuTrialKernels(SimdSet set);

/// The factory for a CPU's slots.
[[nodiscard]] inline std::unique_ptr<TrialKernels> cpuTrialKernels(Slot& /*slot*/)
{
    return makeCpuTrialKernels(chosenSimdSet());
}

} // namespace warpfit::power

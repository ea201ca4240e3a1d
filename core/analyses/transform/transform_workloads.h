#pragma once

#include "core/job/workload.h"
#include "core/signal/kernel/interface.h"

namespace warpfit::transform {

/// The benchmark's signal-processing workloads. `kernels` must outlive them.
[[nodiscard]] std::vector<Workload> transformWorkloads(const dsp::SignalFactories& kernels);

} // namespace warpfit::transform

#pragma once

#include "core/job/workload.h"
#include "core/signal/signal_kernels.h"

namespace warpfit::transform {

/// `kernels` must outlive them.
[[nodiscard]] std::vector<Workload> transformWorkloads(const dsp::SignalFactories& kernels);

} // namespace warpfit::transform

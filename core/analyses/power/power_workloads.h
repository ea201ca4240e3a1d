#pragma once

#include "core/analyses/power/kernel/interface.h"
#include "core/job/workload.h"

namespace warpfit::power {

/// `kernels` must outlive the workloads.
[[nodiscard]] std::vector<Workload> powerWorkloads(const TrialFactories& kernels);

} // namespace warpfit::power

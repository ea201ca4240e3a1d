#pragma once

#include "core/analyses/localize/kernel/interface.h"
#include "core/job/workload.h"

namespace warpfit::localize {

/// `kernels` must outlive the workloads.
[[nodiscard]] std::vector<Workload> localizeWorkloads(const SpotFactories& kernels);

} // namespace warpfit::localize

#pragma once

#include "core/analyses/xpcs/kernel/interface.h"
#include "core/job/workload.h"

namespace warpfit::xpcs {

/// `kernels` must outlive them.
[[nodiscard]] std::vector<Workload> xpcsWorkloads(const MapFactories& kernels);

} // namespace warpfit::xpcs

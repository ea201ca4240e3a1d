#pragma once

#include "core/analyses/curve_fit/kernel/interface.h"
#include "core/job/workload.h"

namespace warpfit::curve_fit {

/// The benchmark's curve-fitting workloads. `kernels` must outlive them.
[[nodiscard]] std::vector<Workload> fitWorkloads(const CurveFactories& kernels);

} // namespace warpfit::curve_fit

#pragma once

#include "core/analyses/xpcs/input/map_store.h"
#include "core/analyses/xpcs/tasks/descent.h"

namespace warpfit::xpcs {

/// Fits a store's sample of pairs from the job's starts, on the CPU. Returns the distinct optima, the best first, or
/// none if no start gave a number. Throws Cancelled.
[[nodiscard]] std::vector<VariableProjection> searchSample(const MapStore& store, const FitSpec& spec, int threads,
                                                           const std::stop_token& stop);

} // namespace warpfit::xpcs

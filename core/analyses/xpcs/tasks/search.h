#pragma once

#include "core/analyses/xpcs/input/map_store.h"
#include "core/analyses/xpcs/tasks/descent.h"

namespace warpfit::xpcs {

/// Whether a fit has a contrast that no speckle has, or shows no decay at all. It then loses to any fit that has
/// neither fault.
[[nodiscard]] bool isImplausible(const Descent& fit, const MapStore& store);

/// Fits a store's sample of pairs from the job's starts, on the CPU. Returns the distinct optima, the best first, or
/// none if no start gave a number. Throws Cancelled.
[[nodiscard]] std::vector<Descent> searchSample(const MapStore& store, const FitSpec& spec, int threads,
                                                const std::stop_token& stop);

} // namespace warpfit::xpcs

#pragma once

#include "core/analyses/xpcs/kernel/interface.h"
#include "core/analyses/xpcs/output/findings.h"

namespace warpfit::xpcs {

/// Fits a ring's maps by least squares, and then samples the posterior if the job asks for that. `isLastInput` says
/// that nothing is read after this store. Throws InputError, DeviceError or Cancelled.
[[nodiscard]] Findings fitRing(const MapStore& store, const FitSpec& spec, const MapFactories& kernels,
                               RunContext& context, bool isLastInput);

} // namespace warpfit::xpcs

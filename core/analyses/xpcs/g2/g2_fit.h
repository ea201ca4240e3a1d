#pragma once

#include "core/analyses/xpcs/output/findings.h"
#include "core/engine/run_context.h"

namespace warpfit::xpcs {

// `model: g2`, for each bin on its own. Both throw InputError or Cancelled.
[[nodiscard]] Findings fitG2OfMaps(const MapStore& store, const G2Spec& spec, RunContext& context);
[[nodiscard]] Findings fitG2OfMultiTau(const MapFile& file, const Selection& selection, const G2Spec& spec,
                                       const RunContext& context);

} // namespace warpfit::xpcs

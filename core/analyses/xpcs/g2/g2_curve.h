#pragma once

#include "core/analyses/xpcs/input/map_store.h"

namespace warpfit::xpcs {

/// The one-time correlation of one bin.
struct G2Curve {
    int number = 0; ///< among the file's bins
    Bin bin;
    Numbers lags; ///< in frames, unless they are said to be in seconds
    Numbers values;
    Numbers errors;
    Numbers fitted; ///< NaN where there is no fit
};

/// The curve of one of a store's maps, at the lags that have points. `residualSums` are those of a fit, by lag.
[[nodiscard]] G2Curve curveOfMap(const MapStore& store, std::size_t map, const Numbers& residualSums = {});
/// The curves of the selected bins, as the file's multi-tau result has them.
[[nodiscard]] std::vector<G2Curve> curvesOfMultiTau(const MapFile& file, const Selection& selection);

} // namespace warpfit::xpcs

#pragma once

#include "core/io/data/table.h"

namespace warpfit::localize {

/// The precision along one axis in nm, from how far molecules move between consecutive frames. `rows` are a spot
/// table's good ones. It is NaN if under 100 pairs are of one molecule.
[[nodiscard]] double nearestNeighbourPrecision(const Table& spots, Integers rows);

} // namespace warpfit::localize

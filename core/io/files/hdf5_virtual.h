#pragma once

// A virtual dataset is put together from parts of others. HDF5 silently fills in any that it cannot open.

#include "core/io/files/hdf5.h"

namespace warpfit::h5 {

/// Opens the source of one of a virtual dataset's mappings. `creation` is its property list. Throws Error.
[[nodiscard]] Handle openSource(hid_t dataset, hid_t creation, std::size_t mapping);

/// Throws Error unless every source can be opened and holds the values that are taken from it.
void requireSources(hid_t dataset, hid_t creation);

} // namespace warpfit::h5

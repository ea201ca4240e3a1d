#pragma once

namespace warpfit::h5 {

/// Lets HDF5 read and write chunks with h5py's LZF filter. Returns whether it can.
bool registerLzf();

constexpr int lzfFilter = 32000;

} // namespace warpfit::h5

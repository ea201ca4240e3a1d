#pragma once

// A dataset may keep its values in raw files of their own. HDF5 silently reads zeros beyond the end of such a file.

#include "core/io/files/hdf5.h"

namespace warpfit::h5 {

/// Makes HDF5 look for raw files beside the file that names them, and not in the current folder, unless the user has
/// set HDF5_EXTFILE_PREFIX. Call it before any HDF5 call, and before threads start.
void seekRawFilesBesideTheirOwner();

/// Throws Error unless the dataset's raw files, if it has any, hold all its values. `creation` is its property list.
void requireRawFiles(hid_t dataset, hid_t creation);

} // namespace warpfit::h5

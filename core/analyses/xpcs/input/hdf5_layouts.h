#pragma once

// The HDF5 layouts of correlations: the two of the Advanced Photon Source, pyCHX's, and NeXus's NXxpcs.

#include "core/analyses/xpcs/input/map_file.h"

namespace warpfit::xpcs {

/// Where Warpfit records how many of a movie's frames came before those of its maps.
constexpr const char* framesBeforePath = "/warpfit/frames_before";

/// Throws InputError.
[[nodiscard]] MapFile openHdf5Maps(const std::filesystem::path& path, const std::filesystem::path& scratchFolder);
/// Whether an HDF5 file is meant to be in one of those layouts, even if it is damaged.
[[nodiscard]] bool holdsCorrelations(const std::filesystem::path& path);

} // namespace warpfit::xpcs

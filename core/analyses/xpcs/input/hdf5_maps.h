#pragma once

#include "core/analyses/xpcs/input/hdf5_fields.h"
#include "core/analyses/xpcs/input/map_file.h"

namespace warpfit::xpcs {

/// One map in an HDF5 file.
struct MapPlace {
    DatasetInfo dataset;
    MapStack stack;
    int ring = 0;
    bool isUpsideDown = false; ///< whether its first frame's row comes last
};

[[nodiscard]] MapReader readerOf(const std::filesystem::path& path, const MapPlace& map);

/// Checks the maps, which must not be none, and lets `file` read them. Throws InputError.
void attachMaps(MapFile& file, const Hdf5Fields& fields, const std::vector<MapPlace>& maps,
                const std::filesystem::path& scratchFolder);

} // namespace warpfit::xpcs

#pragma once

#include "core/analyses/xpcs/correlate/q_map.h"
#include "core/io/files/hdf5.h"

#include <stop_token>

namespace warpfit::xpcs {

/// Makes a dataset, and the groups that lead to it.
h5::Handle createDataset(hid_t root, const std::string& name, hid_t type, const std::vector<hsize_t>& shape,
                         hid_t creation = H5P_DEFAULT);

// These write a q-map's lists, or those and its images, as pySimpleMask names them.
void writePartition(hid_t root, const std::string& group, const Partition& partition);
void writeQMap(hid_t root, const std::string& group, const QMap& qmap);

/// Writes the upper triangles of a file's maps as float32 in the APS-U layout, with dt. `bins` are their numbers in
/// the q-map, from 0. `filter` is an HDF5 filter, or 0 for none. Throws h5::Error or Cancelled.
void writeTwoTime(hid_t root, const MapFile& maps, const std::vector<int>& bins, int filter = 0,
                  const std::stop_token& stop = {});

/// Writes all that was correlated, with the q-map. Throws OutputError or Cancelled.
void writeMapsFile(PendingFile& file, const MapFile& maps, const QMap& qmap, const MultiTau& multiTau,
                   const std::stop_token& stop);

} // namespace warpfit::xpcs

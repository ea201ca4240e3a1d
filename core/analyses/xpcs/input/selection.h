#pragma once

#include "core/analyses/xpcs/input/map_file.h"
#include "core/analyses/xpcs/settings/xpcs_spec.h"

namespace warpfit::xpcs {

/// The part of a file that a job fits.
struct Selection {
    Experiment experiment;   ///< whose bins are by rising phi, and then q
    std::vector<int> maps;   ///< the file's number for each of those
    int firstFrame = 0;      ///< in the file, from 0
    std::vector<bool> isBad; ///< by selected frame
    int minLag = 1;
    std::vector<std::string> warnings;
};

/// Throws InputError.
[[nodiscard]] Selection selectMaps(const SelectionSpec& spec, const MapFile& file);

/// The least q of each ring, rising. Those within `tolerance` of it belong to it.
[[nodiscard]] Numbers ringsOf(const MapFile& file, double tolerance = 0.02);

} // namespace warpfit::xpcs

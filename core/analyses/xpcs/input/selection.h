#pragma once

#include "core/analyses/xpcs/input/map_file.h"
#include "core/job/settings/settings.h"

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

/// Throws InputError for what is wrong with the job's selection whatever the file.
void checkSelection(const Settings& settings);
/// Throws InputError.
[[nodiscard]] Selection selectMaps(const Settings& settings, const MapFile& file);

/// The least q of each ring, rising. Those within `tolerance` of it belong to it.
[[nodiscard]] Numbers ringsOf(const MapFile& file, double tolerance = 0.02);

} // namespace warpfit::xpcs

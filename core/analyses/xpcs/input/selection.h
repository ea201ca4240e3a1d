#pragma once

#include "core/analyses/xpcs/input/map_file.h"
#include "core/analyses/xpcs/settings/xpcs_spec.h"

namespace warpfit::xpcs {

/// A part of a file that a job fits as one.
struct Selection {
    Experiment experiment;   ///< whose bins are by rising phi, and then q
    std::vector<int> maps;   ///< the file's number for each of those
    int firstFrame = 0;      ///< among the maps' frames, from 0
    std::vector<bool> isBad; ///< by selected frame
    int minLag = 1;
    std::vector<std::string> warnings;
};

/// The file's bins, with the job's q where it stores none. Throws InputError.
[[nodiscard]] std::vector<Bin> placedBins(const SelectionSpec& spec, const MapFile& file);

/// A selection for each ring that the job names, by rising q. There is at least one. Throws InputError.
[[nodiscard]] std::vector<Selection> selectRings(const SelectionSpec& spec, const MapFile& file);
/// The maps of all those rings, one ring after another.
[[nodiscard]] Selection joined(const std::vector<Selection>& rings);

/// The frames that the job selects of those that are `there`, counted from 0. Throws InputError.
[[nodiscard]] IndexRange selectFrames(const SelectionSpec& spec, IndexRange there, const std::string& name,
                                      std::vector<std::string>& warnings);

/// The least q of each ring, rising. Those within `tolerance` of it belong to it, until an angle comes again.
[[nodiscard]] Numbers ringsOf(std::vector<Bin> bins, double tolerance = 0.02);

} // namespace warpfit::xpcs

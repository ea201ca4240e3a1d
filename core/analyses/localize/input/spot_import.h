#pragma once

// Spots that Picasso or ThunderSTORM found, by the conventions of output/spot_exports.h.

#include "core/analyses/localize/output/localize_summary.h"

#include <stop_token>

namespace warpfit::localize {

/// Whether it is an HDF5 file with Picasso's `locs`, or text whose first lines have either program's columns.
[[nodiscard]] bool holdsForeignSpots(const Input& input);

struct ImportedSpots {
    Table table; ///< with the file's other columns of numbers after ours
    Acquisition acquisition;
    std::vector<InputRecord> inputs;
    std::vector<std::string> warnings;
};

/// `pixelNm` goes before what the files say. Throws InputError or Cancelled.
[[nodiscard]] ImportedSpots importSpots(const std::filesystem::path& path, std::optional<double> pixelNm,
                                        const std::stop_token& stop);

} // namespace warpfit::localize

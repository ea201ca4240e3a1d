#pragma once

#include "core/analyses/xpcs/input/map_file.h"

namespace warpfit::xpcs {

/// The model with independent normal noise.
struct SimulatedMaps {
    Experiment experiment;
    Parameters truth{5000, -0.5, 300, 6e-4, -0.4, 5e-5, 4};
    std::vector<Scaling> scalings{{1, 0.25}}; ///< map k uses entry k, wrapping around
    double noise = 0.02;
    std::uint64_t seed = 1;

    /// A sheared ring at q = 0.0054, with a map for every `degrees` from −165.
    [[nodiscard]] static SimulatedMaps ring(int maps, int frames, double degrees = 15);

    /// A MapFile whose values are computed as they are read.
    [[nodiscard]] MapFile file() const;
};

/// Writes the maps as float32 in the APS-U layout, with an HDF5 `filter` unless that is 0.
/// Throws OutputError.
void writeApsFile(const std::filesystem::path& path, const MapFile& maps, int filter = 0);

} // namespace warpfit::xpcs

#pragma once

#include "core/analyses/xpcs/input/map_file.h"

namespace warpfit::xpcs {

class Hdf5Fields;

/// The bins of an APS-U q-map. They are the cells of a grid of two axes that have pixels.
struct Partition {
    Numbers firstAxis;  ///< usually q
    Numbers secondAxis; ///< usually phi, which runs fastest through the cells
    Numbers cells;      ///< of each bin, from 0
    std::vector<std::string> axisNames{"q", "phi"};

    /// From the q-map in `group`. Throws InputError.
    [[nodiscard]] static Partition read(const Hdf5Fields& fields, const std::string& group);
    /// The smallest grid that has these bins.
    [[nodiscard]] static Partition of(const std::vector<Bin>& bins);

    /// Gives `file` the bins with these numbers, which count from 0.
    void place(MapFile& file, const std::vector<int>& numbers) const;
};

} // namespace warpfit::xpcs

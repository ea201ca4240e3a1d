#pragma once

#include "core/analyses/xpcs/input/partition.h"
#include "core/analyses/xpcs/settings/xpcs_spec.h"

namespace warpfit::xpcs {

/// Which bin each pixel of a detector is in. Dynamic bins are correlated. Static bins cut them into parts of even
/// brightness, over which frames are normalised.
struct QMap {
    int height = 0;
    int width = 0;
    std::vector<std::uint32_t> dynamicBins; ///< by pixel, from 1; 0 in both images where the pixel is masked
    std::vector<std::uint32_t> staticBins;
    Partition partition;
    InputRecord record;

    /// Throws InputError.
    [[nodiscard]] static QMap read(const CorrelationSpec& spec);

    [[nodiscard]] std::int64_t pixelCount() const;
    /// The dynamic bins that have pixels, from 0.
    [[nodiscard]] std::vector<int> filledBins() const;
};

} // namespace warpfit::xpcs

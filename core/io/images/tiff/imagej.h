#pragma once

#include "core/io/images/tiff/tiff_description.h"

namespace warpfit {

/// Reads the lines of `key=value` that ImageJ writes as a description.
[[nodiscard]] TiffDescription describeImageJ(const DescribedPage& page);

/// Whether ImageJ's binary metadata give any plane a label, which is how its channels are named.
[[nodiscard]] bool hasImageJLabels(TiffStructure& tiff, const TiffDirectory& first);

} // namespace warpfit

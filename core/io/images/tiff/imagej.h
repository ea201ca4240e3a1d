#pragma once

#include "core/io/images/tiff/tiff_description.h"

namespace warpfit {

/// Reads the lines of `key=value` that ImageJ writes as a description.
[[nodiscard]] TiffDescription describeImageJ(const DescribedPage& page);

/// Whether ImageJ's binary metadata give any plane a label, which is how its channels are named.
[[nodiscard]] bool hasImageJLabels(TiffStructure& tiff, const TiffDirectory& first);

/// The `Info` in ImageJ's binary metadata, with '?' for whatever is not ASCII; empty if there is none.
[[nodiscard]] std::string imageJInfo(TiffStructure& tiff, const TiffDirectory& first);

} // namespace warpfit

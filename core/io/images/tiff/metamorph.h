#pragma once

// A MetaMorph STK file has one directory, for its first plane. The other planes follow that one's pixels.

#include "core/io/images/tiff/tiff_description.h"

namespace warpfit {

[[nodiscard]] bool isMetaMorphStack(const TiffDirectory& first);
/// The number of planes, their wavelengths as channels, and the pixel size.
[[nodiscard]] TiffDescription describeMetaMorph(TiffStructure& tiff, const TiffDirectory& first,
                                                const TiffPages& pages);

} // namespace warpfit

#pragma once

#include "core/io/images/tiff/tiff_description.h"

namespace warpfit {

/// ScanImage stores the channels that it saves page by page. Nothing if another program wrote the file.
[[nodiscard]] std::optional<PlaneLayout> scanImageLayout(TiffStructure& tiff, const TiffDirectory& first);

} // namespace warpfit

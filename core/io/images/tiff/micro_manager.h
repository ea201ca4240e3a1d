#pragma once

// Micro-Manager's two kinds of TIFF: the image stack (MMStack) and NDTiff. Both have a summary in JSON after the
// header, and JSON for each page in tag 51123. A stack also has an index map. All of these are written as the
// acquisition goes, so they outlast a crash, and none depends on the file's name.

#include "core/io/images/tiff/tiff_description.h"

namespace warpfit {

struct MicroManagerMetadata {
    bool isNdTiff = false;
    bool listsEveryPage = false; ///< if not, `layout` is inferred from the summary
    std::optional<PlaneLayout> layout;
    CameraMetadata camera;
    std::vector<std::string> warnings;
};

/// Nothing if another program wrote the file. Throws InputError.
[[nodiscard]] std::optional<MicroManagerMetadata> readMicroManager(TiffStructure& tiff, const TiffDirectory& first,
                                                                   const TiffPages& pages);

} // namespace warpfit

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

/// Whether the file begins as NDTiff 2 and later do.
[[nodiscard]] bool hasNdTiffHeader(TiffStructure& tiff);

/// Nothing if another program wrote the file. Throws InputError.
[[nodiscard]] std::optional<MicroManagerMetadata> readMicroManager(TiffStructure& tiff, const TiffDirectory& first,
                                                                   const TiffPages& pages);

/// Reads the JSON that a file of one image has in ImageJ's `Info`. Nothing if another program wrote that.
[[nodiscard]] std::optional<MicroManagerMetadata> readMicroManagerInfo(std::string_view info);

/// The number of the position that a stack holds. Nothing if it holds several, or does not say. Throws InputError.
[[nodiscard]] std::optional<std::int32_t> onlyPositionOfStack(TiffStructure& tiff);

} // namespace warpfit

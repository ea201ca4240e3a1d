#pragma once

#include "core/io/files/pending_file.h"
#include "core/io/images/image_file.h"

namespace warpfit {

/// A greyscale TIFF or BigTIFF or a MetaMorph STK, in strips or tiles, with any compression that libtiff has.
/// A movie that was cut short gives its complete frames and a warning.
[[nodiscard]] std::unique_ptr<ImageFile> openTiff(const std::filesystem::path& path,
                                                  OmeCompanions* companions = nullptr);

/// Writes a page for each image, with any scale where ImageJ looks for it.
void writeTiff(PendingFile& file, const ImageShape& shape, std::span<const std::byte> samples,
               std::optional<double> pixelNm);

} // namespace warpfit

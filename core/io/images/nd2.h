#pragma once

#include "core/io/images/image_file.h"

namespace warpfit {

/// Whether the file starts with a chunk of Nikon's ND2, of version 2 or later.
[[nodiscard]] bool isNd2(const std::filesystem::path& path);

/// An ND2 file of version 3, uncompressed or in zlib's format. Each channel of each of its images counts as an image.
[[nodiscard]] std::unique_ptr<ImageFile> openNd2(const std::filesystem::path& path);

} // namespace warpfit

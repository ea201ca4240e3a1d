#pragma once

#include "core/io/image_file.h"

namespace warpfit {

constexpr std::string_view npyMagic = "\x93NUMPY";

/// NumPy's .npy, versions 1 to 3, in C or Fortran order and either byte order.
[[nodiscard]] std::unique_ptr<ImageFile> openNpy(const std::filesystem::path& path);

/// A stack of one image is written as a 2-D array.
void writeNpy(const std::filesystem::path& path, const ImageShape& shape, std::span<const std::byte> samples);

} // namespace warpfit

#pragma once

#include "core/io/files/pending_file.h"
#include "core/io/images/image_file.h"

namespace warpfit {

constexpr std::string_view npyMagic = "\x93NUMPY";

constexpr std::size_t longestNpyHeader = 65535 + 12;

struct NpyHeader {
    std::string description; ///< of the type, as it is written
    char kind = 0;           ///< NumPy's letter; 0 for a structure
    std::size_t elementBytes = 0;
    bool swapped = false; ///< from this machine's byte order
    bool fortranOrder = false;
    std::vector<std::uint64_t> dimensions;
    std::uint64_t dataOffset = 0;
};

/// Throws InputError.
[[nodiscard]] NpyHeader readNpyHeader(const std::filesystem::path& path);
/// The same from the first `longestNpyHeader` bytes, or all there are.
[[nodiscard]] NpyHeader parseNpyHeader(std::string_view head, const Place& file);

/// NumPy's .npy, versions 1 to 3, in C or Fortran order and either byte order.
[[nodiscard]] std::unique_ptr<ImageFile> openNpy(const std::filesystem::path& path);

/// A stack of one image is written as a 2-D array.
void writeNpy(PendingFile& file, const ImageShape& shape, std::span<const std::byte> samples);
void writeNpy(const std::filesystem::path& path, const ImageShape& shape, std::span<const std::byte> samples);

} // namespace warpfit

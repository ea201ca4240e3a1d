#pragma once

// The pixels of one page of a TIFF file.

#include "core/io/images/image_file.h"
#include "core/io/images/tiff/tiff_structure.h"

namespace warpfit {

struct PageFormat {
    ImageShape shape;
    int bits = 0; ///< of a stored sample. Those of 9 to 15 are packed, and are delivered as 16.

    [[nodiscard]] bool isPacked() const { return bits % 8 != 0; }
    /// The stored size of a row of so many pixels. Each row starts at a whole byte.
    [[nodiscard]] std::size_t rowBytes(std::size_t pixels) const { return (pixels * bits + 7) / 8; }
    [[nodiscard]] std::size_t storedBytes() const { return rowBytes(shape.width) * shape.height; }
    /// "256 × 128 uint16"
    [[nodiscard]] std::string text() const;
};

/// Whether the directory has the tags without which it is no page.
[[nodiscard]] bool describesPage(const TiffDirectory& directory);
/// Throws InputError if the page is in colour, a volume, or of a size or type that is not read.
[[nodiscard]] PageFormat formatOfPage(TiffStructure& tiff, const TiffDirectory& directory, std::size_t page);

/// Where the page's pixels start, if they lie in the file as one plain run, as a camera's mostly do, and 0 if they must
/// be decoded. Nothing if some are not in the file, which holds only zeros from `zerosFrom` on. Throws
/// InputError if a strip is too short for its pixels.
[[nodiscard]] std::optional<std::uint64_t> locatePixels(TiffStructure& tiff, const TiffDirectory& directory,
                                                        const PageFormat& format, std::uint64_t zerosFrom);

/// Reads a plain run of pixels.
void readPlainPage(const InputFile& file, std::uint64_t offset, const PageFormat& format, bool isBigEndian,
                   std::span<std::byte> out);
/// Has libtiff decode the page of this directory. Returns its complaint, which may be empty, if it fails.
[[nodiscard]] std::optional<std::string> decodePage(const InputFile& file, std::uint64_t directory,
                                                    const PageFormat& format, std::span<std::byte> out);

} // namespace warpfit

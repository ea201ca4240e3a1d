#include "core/io/images/tiff/tiff_page.h"

#include "core/base/text.h"
#include "core/io/images/tiff/micro_manager.h"
#include "core/io/images/tiff/tiff_handle.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace warpfit {
namespace {

/// A page's strips or tiles.
struct PageParts {
    std::uint64_t count = 0;     ///< 0 if the tags make no sense
    std::uint64_t bytes = 0;     ///< of each, before compression
    std::uint64_t lastBytes = 0; ///< since the last strip may have fewer rows
};

constexpr std::size_t maxTileOverhang = 4096;

PageParts partsOfPage(TiffStructure& tiff, const TiffDirectory& directory, const PageFormat& format)
{
    const std::uint64_t width = format.shape.width;
    const std::uint64_t height = format.shape.height;
    if (!directory.find(TIFFTAG_TILEWIDTH)) {
        const std::uint64_t given = tiff.integer(directory, TIFFTAG_ROWSPERSTRIP, height);
        const std::uint64_t rows = given == 0 ? height : std::min(given, height);
        const std::uint64_t count = (height + rows - 1) / rows;
        return {count, rows * format.rowBytes(width), (height - (count - 1) * rows) * format.rowBytes(width)};
    }
    const std::uint64_t tileWidth = tiff.integer(directory, TIFFTAG_TILEWIDTH, 0);
    const std::uint64_t tileHeight = tiff.integer(directory, TIFFTAG_TILELENGTH, 0);
    if (tileWidth == 0 || tileHeight == 0 || tileWidth > width + maxTileOverhang ||
        tileHeight > height + maxTileOverhang)
        return {};
    const std::uint64_t bytes = format.rowBytes(tileWidth) * tileHeight;
    return {((width + tileWidth - 1) / tileWidth) * ((height + tileHeight - 1) / tileHeight), bytes, bytes};
}

/// Python's ndstorage writes NDTiff files that give 16 bits for 8-bit pixels. Only the strip's size is right.
std::uint64_t bitsOfPage(TiffStructure& tiff, const TiffDirectory& directory)
{
    const std::uint64_t bits = tiff.integer(directory, TIFFTAG_BITSPERSAMPLE, 1);
    const TiffEntry* sizes = directory.find(TIFFTAG_STRIPBYTECOUNTS);
    if (bits != 16 || !sizes || sizes->count != 1)
        return bits;
    const std::uint64_t pixels =
        tiff.integer(directory, TIFFTAG_IMAGEWIDTH, 0) * tiff.integer(directory, TIFFTAG_IMAGELENGTH, 0);
    const bool hasOneByteEach = tiff.integer(directory, TIFFTAG_STRIPBYTECOUNTS, 0) == pixels &&
                                tiff.integer(directory, TIFFTAG_COMPRESSION, COMPRESSION_NONE) == COMPRESSION_NONE;
    return hasOneByteEach && hasNdTiffHeader(tiff) ? 8 : bits;
}

/// Some writers give wrong sizes for raw strips or tiles that are whole. So a size that is too small is believed only
/// if something else starts where the rest of the pixels would be.
void refuseShortParts(TiffStructure& tiff, const TiffDirectory& directory, const PageFormat& format,
                      const PageParts& parts, const std::vector<std::uint64_t>& offsets,
                      const std::vector<std::uint64_t>& sizes)
{
    std::vector<std::uint64_t> starts;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
        const std::uint64_t needed = i + 1 < parts.count ? parts.bytes : parts.lastBytes;
        if (sizes[i] == 0 || sizes[i] >= needed)
            continue;
        if (starts.empty()) {
            starts = offsets;
            starts.insert(starts.end(), {directory.lastFieldOffset, directory.next.value_or(0)});
            for (const TiffEntry& entry : directory.entries)
                starts.push_back(tiff.holdsValues(entry) ? 0 : tiff.offsetOf(entry));
            if (const std::optional<TiffDirectory> next = tiff.directoryAt(directory.next.value_or(0)))
                starts.push_back(tiff.integer(*next, TIFFTAG_STRIPOFFSETS, 0));
            std::ranges::sort(starts);
        }
        if (const auto after = std::ranges::upper_bound(starts, offsets[i]);
            after != starts.end() && *after - offsets[i] < needed) {
            throw InputError(tiff.place(), concat("a page of ", format.text(), " pixels has a strip or tile of ",
                                                  sizes[i], " bytes, but needs ", needed,
                                                  ". The program that wrote it gave the wrong size or sample type."));
        }
    }
}

/// Packed samples start at the highest bit of a byte, whatever the file's byte order.
void unpackRow(std::span<const std::byte> packed, int bits, std::span<std::byte> out)
{
    std::uint32_t held = 0;
    int heldBits = 0;
    auto next = packed.begin();
    for (std::size_t at = 0; at < out.size(); at += sizeof(std::uint16_t)) {
        for (; heldBits < bits; heldBits += 8)
            held = held << 8U | std::to_integer<std::uint32_t>(*next++);
        heldBits -= bits;
        const auto sample = static_cast<std::uint16_t>(held >> heldBits & ((1U << bits) - 1));
        std::memcpy(&out[at], &sample, sizeof sample);
    }
}

/// Fills `out` with the first pixels of a stored row.
void copyStoredRow(std::span<const std::byte> stored, const PageFormat& format, std::span<std::byte> out)
{
    if (format.isPacked())
        unpackRow(stored, format.bits, out);
    else
        std::memcpy(out.data(), stored.data(), out.size());
}

void unpackPage(std::span<const std::byte> stored, const PageFormat& format, std::span<std::byte> out)
{
    const std::size_t rowBytes = out.size() / format.shape.height;
    for (int row = 0; row < format.shape.height; ++row)
        unpackRow(stored.subspan(row * format.rowBytes(format.shape.width)), format.bits,
                  out.subspan(row * rowBytes, rowBytes));
}

bool readStrips(TIFF* page, const PageFormat& format, std::span<std::byte> out)
{
    std::vector<std::byte> packed(format.isPacked() ? format.storedBytes() : 0);
    std::span<std::byte> rest = format.isPacked() ? std::span(packed) : out;
    for (std::uint32_t strip = 0; !rest.empty(); ++strip) {
        const tmsize_t got = TIFFReadEncodedStrip(page, strip, rest.data(), std::ssize(rest));
        if (got <= 0)
            return false;
        rest = rest.subspan(got);
    }
    if (format.isPacked())
        unpackPage(packed, format, out);
    return true;
}

bool readTiles(const TiffHandle& tiff, const PageFormat& format, std::span<std::byte> out)
{
    const std::size_t size = sampleBytes(format.shape.type);
    const std::size_t tileWidth = tiff.field<std::uint32_t>(TIFFTAG_TILEWIDTH);
    const std::size_t tileHeight = tiff.field<std::uint32_t>(TIFFTAG_TILELENGTH);
    const std::size_t width = format.shape.width;
    const std::size_t height = format.shape.height;
    if (tileWidth == 0 || tileHeight == 0 || tileWidth > width + maxTileOverhang ||
        tileHeight > height + maxTileOverhang)
        return false;
    std::vector<std::byte> tile(format.rowBytes(tileWidth) * tileHeight);
    std::uint32_t index = 0;
    for (std::size_t top = 0; top < height; top += tileHeight) {
        for (std::size_t left = 0; left < width; left += tileWidth) {
            if (TIFFReadEncodedTile(tiff.get(), index++, tile.data(), std::ssize(tile)) != std::ssize(tile))
                return false;
            for (std::size_t row = 0; row < std::min(tileHeight, height - top); ++row) {
                copyStoredRow(
                    std::span(tile).subspan(row * format.rowBytes(tileWidth)), format,
                    out.subspan(((top + row) * width + left) * size, std::min(tileWidth, width - left) * size));
            }
        }
    }
    return true;
}

} // namespace

std::string PageFormat::text() const
{
    return concat(shape.sizeText(), " ", isPacked() ? concat("uint", bits) : std::string(sampleName(shape.type)));
}

bool describesPage(const TiffDirectory& directory)
{
    return directory.find(TIFFTAG_IMAGEWIDTH) && directory.find(TIFFTAG_IMAGELENGTH) &&
           (directory.find(TIFFTAG_STRIPOFFSETS) || directory.find(TIFFTAG_TILEOFFSETS));
}

PageFormat formatOfPage(TiffStructure& tiff, const TiffDirectory& directory, std::size_t page)
{
    if (const std::uint64_t colours = tiff.integer(directory, TIFFTAG_SAMPLESPERPIXEL, 1); colours != 1) {
        const char* hint =
            colours != 3 && colours != 4
                ? ""
                : " Python's tifffile saves 3 or 4 frames as colours, unless it is given photometric='minisblack'.";
        throw InputError(tiff.place(),
                         concat("page ", page, " is a colour (RGB) image with ", colours,
                                " samples a pixel. Only a camera's raw grey values can be fitted.", hint));
    }
    if (const std::uint64_t depth = tiff.integer(directory, TIFFTAG_IMAGEDEPTH, 1); depth > 1) {
        throw InputError(tiff.place(), concat("page ", page, " is a volume of ", depth,
                                              " planes (ImageDepth), which Warpfit does not read. Save each plane as a "
                                              "page; in Python's tifffile, leave out volumetric=True."));
    }
    const std::uint64_t bits = bitsOfPage(tiff, directory);
    const std::uint64_t format = tiff.integer(directory, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    constexpr std::string_view kinds = "?uif"; // by SAMPLEFORMAT
    const bool isPacked = format == SAMPLEFORMAT_UINT && bits > 8 && bits < 16;
    const char kind = format < kinds.size() && (isPacked || bits % 8 == 0) ? kinds[format] : '?';
    const std::optional<SampleType> type = sampleType(kind, isPacked ? 2 : bits / 8);
    if (!type) {
        throw InputError(tiff.place(),
                         concat("page ", page, " has ", bits, "-bit ",
                                format == SAMPLEFORMAT_IEEEFP ? "floats" : "samples", ", but only ",
                                readableSampleTypes, " are read, and unsigned integers of 9 to 15 bits."));
    }
    return {
        checkedShape(tiff.place(),
                     {tiff.integer(directory, TIFFTAG_IMAGELENGTH, 0), tiff.integer(directory, TIFFTAG_IMAGEWIDTH, 0)},
                     *type),
        static_cast<int>(bits)};
}

std::optional<std::uint64_t> locatePixels(TiffStructure& tiff, const TiffDirectory& directory, const PageFormat& format,
                                          std::uint64_t zerosFrom)
{
    const std::uint64_t compression = tiff.integer(directory, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    const bool isRaw = compression == COMPRESSION_NONE;
    const PageParts parts = partsOfPage(tiff, directory, format);
    constexpr std::uint64_t maxParts = 1 << 22;
    if (parts.count > maxParts)
        throw InputError(tiff.place(), concat("a page has ", counted(static_cast<std::int64_t>(parts.count), "tile"),
                                              ", but the limit is ", groupedNumber(maxParts), "."));
    const bool hasTileTags = directory.find(TIFFTAG_TILEOFFSETS) != nullptr;
    const auto offsets =
        tiff.integers(directory, hasTileTags ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS, parts.count);
    const auto sizes =
        tiff.integers(directory, hasTileTags ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS, parts.count);
    if (parts.count == 0 || offsets.size() < parts.count || (!isRaw && sizes.size() < parts.count))
        return std::nullopt;
    // Some writers give no sizes for raw pixels, or wrong ones, so those sizes are worked out.
    if (isRaw)
        refuseShortParts(tiff, directory, format, parts, offsets, sizes);

    // libtiff decodes the zeros of a broken copy into noise. Only codecs that may end with literal pixels end in many.
    const std::uint64_t maxZeros = compression == COMPRESSION_PACKBITS || compression == COMPRESSION_ZSTD ? 256 : 4;
    const std::uint64_t end = isRaw ? tiff.size() : std::min(tiff.size(), zerosFrom + maxZeros);
    bool isPlain = isRaw && !directory.find(TIFFTAG_TILEWIDTH) &&
                   tiff.integer(directory, TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) != FILLORDER_LSB2MSB;
    std::uint64_t stored = 0;
    for (std::size_t i = 0; i < parts.count; ++i) {
        const std::uint64_t rawBytes = i + 1 < parts.count ? parts.bytes : parts.lastBytes;
        const std::uint64_t bytes = isRaw ? rawBytes : sizes[i];
        if (bytes == 0 || offsets[i] == 0 || offsets[i] > end || bytes > end - offsets[i])
            return std::nullopt;
        isPlain = isPlain && offsets[i] == offsets[0] + stored;
        stored += bytes;
    }
    constexpr std::uint64_t bestCompression = 40'000; // more than any of libtiff's codecs achieves
    if (std::min(stored, tiff.size()) * (isRaw ? 1 : bestCompression) < format.storedBytes())
        return std::nullopt;
    return isPlain ? offsets[0] : 0;
}

void readPlainPage(const InputFile& file, std::uint64_t offset, const PageFormat& format, bool isBigEndian,
                   std::span<std::byte> out)
{
    if (format.isPacked()) {
        std::vector<std::byte> packed(format.storedBytes());
        file.read(offset, packed);
        unpackPage(packed, format, out);
        return;
    }
    file.read(offset, out);
    if (isBigEndian != (std::endian::native == std::endian::big))
        swapByteOrder(out, format.shape.type);
}

std::optional<std::string> decodePage(const InputFile& file, std::uint64_t directory, const PageFormat& format,
                                      std::span<std::byte> out)
{
    TiffHandle tiff(file, directory);
    if (tiff.get() && (TIFFIsTiled(tiff.get()) ? readTiles(tiff, format, out) : readStrips(tiff.get(), format, out)))
        return std::nullopt;
    return tiff.takeError();
}

} // namespace warpfit

#include "core/base/system.h"
#include "core/base/text.h"

#include "core/io/files/zero_tail.h"
#include "core/io/images/tiff.h"
#include "core/io/images/tiff_description.h"
#include "core/io/images/tiff_handle.h"

#include <mutex>

namespace warpfit {
namespace {

/// Read, without mapping the file: mapped pages would count as our memory.
constexpr const char* readMode = "rm";

std::string descriptionOf(const TiffHandle& tiff)
{
    const char* text = nullptr;
    return tiff.get() && TIFFGetField(tiff.get(), TIFFTAG_IMAGEDESCRIPTION, &text) && text ? text : "";
}

/// Of a TIFF file, or all of an OME companion file; empty if there is none.
std::string descriptionIn(const std::filesystem::path& path)
{
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored))
        return {};
    return sniffFormat(path) == FileFormat::Text ? InputFile(path).head(1 << 28)
                                                 : descriptionOf(TiffHandle(path, readMode));
}

ImageShape pageShape(const TiffHandle& tiff, const Place& file, std::size_t page)
{
    if (const int colours = tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL); colours != 1) {
        throw InputError(file, concat("page ", page, " is a colour (RGB) image with ", colours,
                                      " samples a pixel. Only a camera's raw grey values can be fitted."));
    }
    const int bits = tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
    const auto format = tiff.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
    constexpr std::string_view kinds = "?uif"; // by SAMPLEFORMAT
    const auto type = format < kinds.size() && bits % 8 == 0 ? sampleType(kinds[format], bits / 8) : std::nullopt;
    if (!type)
        throw InputError(
            file, concat("page ", page, " has ", bits, "-bit samples, but only ", readableSampleTypes, " are read."));
    return checkedShape(
        file, {tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH), tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH)}, *type);
}

/// Whether all of the current page's strips or tiles are in the file, which holds only zeros from `zerosFrom` on.
bool isComplete(const TiffHandle& tiff, const ImageShape& shape, std::uint64_t fileBytes, std::uint64_t zerosFrom)
{
    TIFF* const page = tiff.get();
    const auto compression = tiff.field<std::uint16_t>(TIFFTAG_COMPRESSION);
    const bool raw = compression == COMPRESSION_NONE;
    // libtiff decodes the zeros of a broken copy into noise. Only codecs that may end with literal pixels end in many.
    const std::uint64_t maxZeros = compression == COMPRESSION_PACKBITS || compression == COMPRESSION_ZSTD ? 256 : 4;
    const std::uint64_t end = raw ? fileBytes : std::min(fileBytes, zerosFrom + maxZeros);
    std::uint64_t stored = 0;
    for (std::uint32_t i = 0; i < (TIFFIsTiled(page) ? TIFFNumberOfTiles(page) : TIFFNumberOfStrips(page)); ++i) {
        const std::uint64_t offset = TIFFGetStrileOffset(page, i);
        const std::uint64_t bytes = TIFFGetStrileByteCount(page, i);
        if (bytes == 0 || offset == 0 || offset > end || bytes > end - offset)
            return false;
        stored += bytes;
    }
    constexpr std::uint64_t bestCompression = 40'000; // more than any of libtiff's codecs achieves
    return stored * (raw ? 1 : bestCompression) >= shape.imageBytes();
}

/// Where the current page's pixels start, if they lie in the file as one plain run, as a camera's mostly do.
std::optional<std::uint64_t> rawPixelsOf(const TiffHandle& tiff, const ImageShape& shape)
{
    TIFF* const page = tiff.get();
    if (TIFFIsTiled(page) || tiff.field<std::uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_NONE ||
        tiff.field<std::uint16_t>(TIFFTAG_FILLORDER) != FILLORDER_MSB2LSB)
        return std::nullopt;
    const std::uint64_t first = TIFFGetStrileOffset(page, 0);
    const std::uint64_t stripBytes =
        shape.imageBytes() / shape.height * tiff.field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP);
    for (std::uint32_t strip = 1; strip < TIFFNumberOfStrips(page); ++strip) {
        if (TIFFGetStrileOffset(page, strip) != first + strip * stripBytes)
            return std::nullopt;
    }
    return first;
}

bool readStrips(TIFF* page, std::span<std::byte> out)
{
    for (std::uint32_t strip = 0; !out.empty(); ++strip) {
        const tmsize_t got = TIFFReadEncodedStrip(page, strip, out.data(), std::ssize(out));
        if (got <= 0)
            return false;
        out = out.subspan(got);
    }
    return true;
}

bool readTiles(const TiffHandle& tiff, const ImageShape& shape, std::span<std::byte> out)
{
    const std::size_t size = sampleBytes(shape.type);
    const std::size_t tileWidth = tiff.field<std::uint32_t>(TIFFTAG_TILEWIDTH);
    const std::size_t tileHeight = tiff.field<std::uint32_t>(TIFFTAG_TILELENGTH);
    const std::size_t width = shape.width;
    const std::size_t height = shape.height;
    constexpr std::size_t maxOverhang = 4096;
    if (tileWidth == 0 || tileHeight == 0 || tileWidth > width + maxOverhang || tileHeight > height + maxOverhang)
        return false;
    std::vector<std::byte> tile(tileWidth * tileHeight * size);
    std::uint32_t index = 0;
    for (std::size_t top = 0; top < height; top += tileHeight) {
        for (std::size_t left = 0; left < width; left += tileWidth) {
            if (TIFFReadEncodedTile(tiff.get(), index++, tile.data(), std::ssize(tile)) != std::ssize(tile))
                return false;
            for (std::size_t row = 0; row < std::min(tileHeight, height - top); ++row) {
                std::memcpy(&out[((top + row) * width + left) * size], &tile[row * tileWidth * size],
                            std::min(tileWidth, width - left) * size);
            }
        }
    }
    return true;
}

class TiffFile final : public ImageFile {
public:
    explicit TiffFile(const std::filesystem::path& path) : m_info{.path = path, .format = "TIFF"}
    {
        const std::unique_ptr<TiffHandle> tiff = open();
        DescribedPage first{path,
                            descriptionOf(*tiff),
                            pageShape(*tiff, place(), 0),
                            {tiff->field<float>(TIFFTAG_XRESOLUTION), tiff->field<float>(TIFFTAG_YRESOLUTION)}};
        m_info.shape = first.shape;
        m_swapped = TIFFIsByteSwapped(tiff->get()) != 0;
        const bool endsWell = indexPages(*tiff);
        m_info.shape.count = first.shape.count = std::ssize(m_pages);
        TiffDescription described = describeTiff(first, descriptionIn);
        if (m_pages.size() == 1 && described.channels.ofEachImage.empty())
            m_info.shape.count = followingImages(described.images);
        m_info.format = described.format;
        m_info.pixelNm = described.pixelNm;
        m_info.channels = std::move(described.channels);
        m_info.warnings = std::move(described.warnings);
        if (m_info.shape.count == 0) {
            throw InputError(place(),
                             concat("page 0 promises ", m_info.shape.sizeText(), " pixels, but the file's ",
                                    InputFile(path).size(), " bytes limit it to less. It may have been cut short."));
        }
        if (!endsWell || m_info.shape.count < described.images)
            m_info.warnings.push_back(cutShortWarning(m_info));
    }

    [[nodiscard]] const ImageFileInfo& info() const override { return m_info; }

    void read(IndexRange images, std::span<std::byte> out) const override
    {
        const std::size_t bytes = m_info.shape.imageBytes();
        const InputFile file(m_info.path);
        for (std::int64_t number = images.first; number < images.end(); ++number) {
            const std::span<std::byte> image = out.subspan((number - images.first) * bytes, bytes);
            const std::int64_t page = m_pages.size() == 1 ? 0 : number;
            if (const std::uint64_t offset = m_pages.at(page).rawPixels; offset != 0) {
                file.read(offset + (number - page) * bytes, image);
                if (m_swapped)
                    swapByteOrder(image, m_info.shape.type);
            } else {
                decode(number, image);
            }
        }
    }

private:
    /// Offsets in the file.
    struct Page {
        std::uint64_t directory;
        std::uint64_t rawPixels; ///< 0 if they must be decoded
    };

    void decode(std::int64_t number, std::span<std::byte> image) const
    {
        // A fresh handle walks the whole chain of pages before it jumps to one, so handles are kept. They go with the
        // last page, or a long series of files would run out of descriptors.
        std::unique_lock lock(m_mutex);
        if (m_idle.empty())
            m_idle.push_back(open());
        std::unique_ptr<TiffHandle> tiff = std::move(m_idle.back());
        m_idle.pop_back();
        lock.unlock();

        const bool found = TIFFSetSubDirectory(tiff->get(), m_pages[number].directory) != 0;
        static_cast<void>(tiff->takeError()); // of that walk, in a file that was cut short
        if (!found ||
            !(TIFFIsTiled(tiff->get()) ? readTiles(*tiff, m_info.shape, image) : readStrips(tiff->get(), image)))
            throw InputError(place(), concat("page ", number, " is damaged. ", tiff->takeError()));

        lock.lock();
        m_idle.push_back(std::move(tiff));
        if (number + 1 == m_info.shape.count)
            m_idle.clear();
    }

    [[nodiscard]] Place place() const { return {m_info.path.string()}; }

    [[nodiscard]] std::unique_ptr<TiffHandle> open() const
    {
        auto tiff = std::make_unique<TiffHandle>(m_info.path, readMode);
        if (!tiff->get())
            throw InputError(place(), concat("the first page of this TIFF file cannot be read. ", tiff->takeError()));
        return tiff;
    }

    /// Notes where each complete page is. Returns whether the chain of pages ends as it should.
    bool indexPages(TiffHandle& tiff)
    {
        const std::uint64_t fileBytes = InputFile(m_info.path).size();
        const std::uint64_t zerosFrom = startOfLastZeros(m_info.path);
        for (;;) {
            const bool thumbnail = (tiff.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0;
            if (!thumbnail || m_pages.empty()) {
                const ImageShape shape = pageShape(tiff, place(), m_pages.size());
                const ImageShape& first = m_info.shape;
                if (shape.width != first.width || shape.height != first.height || shape.type != first.type) {
                    throw InputError(place(), concat("page ", m_pages.size(), " is ", shape.sizeText(), " ",
                                                     sampleName(shape.type), ", but page 0 is ", first.sizeText(), " ",
                                                     sampleName(first.type), "."));
                }
                if (!isComplete(tiff, shape, fileBytes, zerosFrom))
                    return false;
                m_pages.push_back({TIFFCurrentDirOffset(tiff.get()), rawPixelsOf(tiff, shape).value_or(0)});
            }
            if (TIFFLastDirectory(tiff.get()))
                return true;
            if (!TIFFReadDirectory(tiff.get()))
                return false;
        }
    }

    /// ImageJ and tifffile may describe a stack by one page, and let the other images follow its pixels.
    [[nodiscard]] std::int64_t followingImages(std::int64_t promised) const
    {
        const std::uint64_t first = m_pages.front().rawPixels;
        if (first < m_pages.front().directory)
            return 1;
        const std::uint64_t held = (InputFile(m_info.path).size() - first) / m_info.shape.imageBytes();
        return std::max<std::int64_t>(std::min(promised, static_cast<std::int64_t>(held)), 1);
    }

    ImageFileInfo m_info;
    std::vector<Page> m_pages;
    bool m_swapped = false;
    mutable std::mutex m_mutex;
    mutable std::vector<std::unique_ptr<TiffHandle>> m_idle;
};

} // namespace

std::unique_ptr<ImageFile> openTiff(const std::filesystem::path& path)
{
    return std::make_unique<TiffFile>(path);
}

} // namespace warpfit

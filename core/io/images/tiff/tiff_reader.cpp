#include "core/base/text.h"
#include "core/io/files/zero_tail.h"
#include "core/io/images/tiff.h"
#include "core/io/images/tiff/metamorph.h"
#include "core/io/images/tiff/ome.h"
#include "core/io/images/tiff/tiff_page.h"

#include <algorithm>
#include <bit>
#include <tiff.h>
#include <unordered_set>

namespace warpfit {
namespace {

/// Notices when a chain of directories comes back to one of its own.
class DirectoryChain {
public:
    [[nodiscard]] bool isNew(std::uint64_t offset)
    {
        // Nearly every chain runs forward, which takes less memory to remember.
        if (m_forward.empty() || offset > m_forward.back()) {
            m_forward.push_back(offset);
            return true;
        }
        return !std::ranges::binary_search(m_forward, offset) && m_others.insert(offset).second;
    }

private:
    std::vector<std::uint64_t> m_forward;
    std::unordered_set<std::uint64_t> m_others;
};

/// Whether the zeros of a broken copy begin among a directory's entries. A sound file may end with its last directory,
/// but of the tags that can come last there, only private ones and the page number may be 0.
bool isCutByZeros(const TiffDirectory& directory, std::uint64_t zerosFrom)
{
    constexpr std::uint16_t firstPrivateTag = 32768;
    const TiffEntry& last = directory.entries.back();
    const bool mayBeZero = last.type != 0 && (last.tag >= firstPrivateTag || last.tag == TIFFTAG_PAGENUMBER);
    return directory.lastFieldOffset >= zerosFrom && !mayBeZero;
}

/// Subtracts 32768 from uint16 samples, which makes them int16.
void removeSignedOffset(std::span<std::byte> samples)
{
    for (std::size_t at = std::endian::native == std::endian::little ? 1 : 0; at < samples.size(); at += 2)
        samples[at] ^= std::byte{0x80};
}

/// It opens the file anew for each read, so that a series may have any number of files.
class TiffFile final : public ImageFile {
public:
    TiffFile(const std::filesystem::path& path, OmeCompanions& companions) : m_info{.path = path}
    {
        TiffStructure tiff(path);
        const std::optional<TiffDirectory> first = tiff.directoryAt(tiff.firstOffset());
        if (!first || !describesPage(*first))
            throw InputError(place(), "the first page of this TIFF file cannot be read. It may have been cut short.");
        m_format = formatOfPage(tiff, *first, 0);
        m_isBigEndian = tiff.isBigEndian();
        const std::uint64_t zerosFrom = startOfLastZeros(path);
        const bool endsWell = indexPages(tiff, zerosFrom);
        m_info.shape = m_pages.shape = m_format.shape;
        m_info.shape.count = m_pages.shape.count = std::ssize(m_pages.directories);
        requireImages(tiff);

        TiffDescription described = describeTiff(tiff, *first, m_pages, companions);
        if (!m_formatFromPage.empty() && (!described.layout || described.layout->cameraAtPosition.empty()))
            refuseFormatOf(m_formatFromPage.begin()->first);
        const bool isStk = described.format != "TIFF" && isMetaMorphStack(*first);
        const std::int64_t listed = described.layout ? std::ssize(described.layout->planes) : 0;
        if (m_info.shape.count == 1 && listed != 1)
            m_info.shape.count = followingImages(tiff, described.images, isStk);
        if (listed > 0 && listed < m_info.shape.count)
            described.layout->ambiguity = "its metadata list fewer planes than it has pages.";
        const std::int64_t promised = std::max(described.images, m_info.shape.count);
        adopt(std::move(described));
        if (m_isOffsetSigned)
            dropImagesInZeros(tiff, zerosFrom);
        if (!endsWell || m_info.shape.count < promised)
            m_info.warnings.push_back(cutShortWarning(m_info));
    }

    [[nodiscard]] const ImageFileInfo& info() const override { return m_info; }

    [[nodiscard]] ImageShape shapeOf(std::int64_t image) const override
    {
        return m_formatFromPage.empty() ? m_info.shape : formatOf(image).shape;
    }

    void read(IndexRange images, std::span<std::byte> out) const override
    {
        const InputFile file(m_info.path);
        for (std::int64_t number = images.first; number < images.end(); ++number) {
            const PageFormat& format = formatOf(number);
            const std::size_t bytes = format.shape.imageBytes();
            if (!m_formatFromPage.empty() && out.size() != bytes * images.count)
                refuseFormatOf(number);
            const std::span<std::byte> image = out.subspan((number - images.first) * bytes, bytes);
            if (const std::uint64_t offset = plainPixelsOf(number); offset != 0)
                readPlainPage(file, offset, format, m_isBigEndian, image);
            else if (const auto complaint = decodePage(file, m_pages.directories.at(number), format, image))
                throw InputError(place(), concat("page ", number, " is damaged. ", *complaint));
            if (m_isOffsetSigned)
                removeSignedOffset(image);
        }
    }

private:
    [[nodiscard]] Place place() const { return {m_info.path.string()}; }

    [[nodiscard]] const PageFormat& formatOf(std::int64_t page) const
    {
        const auto later = m_formatFromPage.upper_bound(page);
        return later == m_formatFromPage.begin() ? m_format : std::prev(later)->second;
    }

    [[noreturn]] void refuseFormatOf(std::int64_t page) const
    {
        throw InputError(
            place(), concat("page ", page, " is ", formatOf(page).text(), ", but page 0 is ", m_format.text(), "."));
    }

    /// The offset of an image's pixels, or 0 if they must be decoded.
    [[nodiscard]] std::uint64_t plainPixelsOf(std::int64_t image) const
    {
        return m_plainPixels.size() == 1 ? m_plainPixels.front() + image * m_format.storedBytes()
                                         : m_plainPixels.at(image);
    }

    /// Notes where each complete page is. Returns whether the chain of pages ends as it should.
    bool indexPages(TiffStructure& tiff, std::uint64_t zerosFrom)
    {
        DirectoryChain chain;
        std::int64_t number = 0;
        for (std::uint64_t offset = tiff.firstOffset(); offset != 0; ++number) {
            const std::optional<TiffDirectory> directory = tiff.directoryAt(offset);
            if (!directory || !describesPage(*directory) || isCutByZeros(*directory, zerosFrom) || !chain.isNew(offset))
                return false;
            if (number > 0 && (tiff.integer(*directory, TIFFTAG_SUBFILETYPE, 0) & FILETYPE_REDUCEDIMAGE) != 0)
                m_pages.thumbnails.push_back(number);
            else if (!addPage(tiff, *directory, offset, zerosFrom))
                return false;
            if (!directory->next)
                return false;
            offset = *directory->next;
        }
        return true;
    }

    /// Returns whether the page is complete.
    bool addPage(TiffStructure& tiff, const TiffDirectory& directory, std::uint64_t offset, std::uint64_t zerosFrom)
    {
        const std::int64_t page = std::ssize(m_plainPixels);
        const PageFormat format = formatOfPage(tiff, directory, page);
        if (!format.shape.hasImagesLike(formatOf(page).shape) || format.bits != formatOf(page).bits)
            m_formatFromPage[page] = format;
        const std::optional<std::uint64_t> pixels = locatePixels(tiff, directory, format, zerosFrom);
        if (pixels) {
            m_pages.directories.push_back(offset);
            m_plainPixels.push_back(*pixels);
        }
        return pixels.has_value();
    }

    void requireImages(const TiffStructure& tiff) const
    {
        if (m_info.shape.count == 0) {
            throw InputError(place(), concat("page 0 promises ", m_info.shape.sizeText(), " pixels, but the file's ",
                                             tiff.size(), " bytes limit it to less. It may have been cut short."));
        }
    }

    /// ImageJ, tifffile and MetaMorph may describe a stack by one page, and let the other images follow its pixels.
    /// Only MetaMorph puts that page's directory after them.
    [[nodiscard]] std::int64_t followingImages(const TiffStructure& tiff, std::int64_t promised, bool isStk) const
    {
        const std::uint64_t first = m_plainPixels.front();
        const std::uint64_t directory = m_pages.directories.front();
        if (isStk && first == 0 && promised > 1) {
            throw InputError(place(), "this MetaMorph STK file is compressed or has gaps between its strips, which "
                                      "Warpfit does not read. Save it with no compression, or as a multi-page TIFF.");
        }
        if (first < directory && (!isStk || first == 0))
            return 1;
        const std::uint64_t held = ((first < directory ? directory : tiff.size()) - first) / m_format.storedBytes();
        return std::max<std::int64_t>(std::min(promised, static_cast<std::int64_t>(held)), 1);
    }

    void adopt(TiffDescription described)
    {
        m_info.format = std::move(described.format);
        m_info.warnings = std::move(described.warnings);
        m_info.camera = std::move(described.camera);
        if (m_format.isPacked())
            m_info.camera.bitDepth = std::min(m_info.camera.bitDepth.value_or(m_format.bits), m_format.bits);
        if (described.layout) {
            for (auto& [position, camera] : described.layout->cameraAtPosition) {
                if (m_format.isPacked() && !camera.bitDepth)
                    camera.bitDepth = m_format.bits;
            }
            m_info.layout = std::make_shared<const PlaneLayout>(std::move(*described.layout));
        }
        m_isOffsetSigned = described.isOffsetSigned && m_format.bits == 16 && m_format.shape.type == SampleType::U16;
        if (m_isOffsetSigned)
            m_info.shape.type = SampleType::I16;
    }

    /// In signed images the zeros of a broken copy would read as -32768, and so escape `withoutZeroTail`.
    void dropImagesInZeros(const TiffStructure& tiff, std::uint64_t zerosFrom)
    {
        constexpr std::uint64_t fewestTellingZeros = 16;
        const auto endsInZeros = [&](std::int64_t image) {
            return plainPixelsOf(image) != 0 &&
                   plainPixelsOf(image) + m_format.storedBytes() >= zerosFrom + fewestTellingZeros;
        };
        while (m_info.shape.count > 0 && endsInZeros(m_info.shape.count - 1))
            --m_info.shape.count;
        requireImages(tiff);
    }

    ImageFileInfo m_info;
    PageFormat m_format;
    std::map<std::int64_t, PageFormat> m_formatFromPage; ///< where it changes, as it may between OME positions
    TiffPages m_pages;
    std::vector<std::uint64_t> m_plainPixels; ///< for each page, as `locatePixels` gives it
    bool m_isBigEndian = false;
    bool m_isOffsetSigned = false;
};

} // namespace

std::unique_ptr<ImageFile> openTiff(const std::filesystem::path& path, OmeCompanions* companions)
{
    OmeCompanions own;
    return std::make_unique<TiffFile>(path, companions ? *companions : own);
}

} // namespace warpfit

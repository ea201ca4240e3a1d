// An ND2 file is a list of named chunks. Each is a magic number, the lengths of its padded name and of its data, and
// then those two. The file's last 8 bytes give the offset of a chunk that lists the others.

#include "core/base/system.h"
#include "core/base/text.h"
#include "core/io/images/nd2.h"
#include "core/io/images/nd2/nd2_loops.h"
#include "core/io/images/unread_formats.h"

#include <bit>
#include <cstring>
#include <zlib.h>

namespace warpfit {
namespace {

constexpr std::string_view nd2Magic = "\xda\xce\xbe\x0a";
constexpr std::string_view nd2ImagePrefix = "ImageDataSeq|";
constexpr std::size_t nd2TimeStampBytes = 8; ///< before an image's pixels

/// Where a chunk's data are.
struct Nd2Chunk {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
};

std::string nd2BytesAt(const InputFile& file, Nd2Chunk part)
{
    std::string bytes(part.size, '\0');
    file.read(part.offset, std::as_writable_bytes(std::span(bytes)));
    return bytes;
}

/// Nothing unless a whole chunk starts there.
std::optional<Nd2Chunk> nd2ChunkAt(const InputFile& file, std::uint64_t offset)
{
    constexpr std::uint64_t headerBytes = 16;
    if (offset > file.size() || file.size() - offset < headerBytes)
        return std::nullopt;
    const std::string bytes = nd2BytesAt(file, {offset, headerBytes});
    const std::string_view header = bytes;
    const Nd2Chunk chunk{offset + headerBytes + littleEndianNumber(header.substr(4, 4)),
                         littleEndianNumber(header.substr(8))};
    const bool isWhole = chunk.offset <= file.size() && chunk.size <= file.size() - chunk.offset;
    return header.starts_with(nd2Magic) && isWhole ? std::optional(chunk) : std::nullopt;
}

/// The offsets of the chunks.
struct Nd2Map {
    std::map<std::string, std::uint64_t> metadata;
    std::vector<std::uint64_t> images; ///< by number, and 0 for those that are missing
};

/// The map lists a name that ends in '!', an offset and a size for each chunk. It is empty if the file has none.
Nd2Map readNd2Map(const InputFile& file, const Place& place)
{
    const auto chunk =
        file.size() < 8 ? std::nullopt : nd2ChunkAt(file, littleEndianNumber(nd2BytesAt(file, {file.size() - 8, 8})));
    constexpr std::uint64_t maxMapBytes = 1 << 28;
    if (chunk && chunk->size > maxMapBytes)
        throw InputError(place, concat("its list of chunks is beyond the limit of ", byteSize(maxMapBytes), "."));
    const std::string listing = chunk ? nd2BytesAt(file, *chunk) : "";
    Nd2Map map;
    for (std::string_view rest = listing; !rest.starts_with("ND2 CHUNK MAP SIGNATURE");) {
        const std::size_t end = rest.find('!');
        if (end == std::string_view::npos || rest.size() - end <= 16)
            break;
        const std::string_view name = rest.substr(0, end);
        const std::uint64_t offset = littleEndianNumber(rest.substr(end + 1, 8));
        if (name.starts_with(nd2ImagePrefix)) {
            const auto number = static_cast<std::size_t>(parseInteger(name.substr(nd2ImagePrefix.size())).value_or(-1));
            if (number < listing.size() / 16) { // or else an earlier one is missing
                map.images.resize(std::max(map.images.size(), number + 1));
                map.images[number] = offset;
            }
        } else if (name == "ImageAttributesLV" || name == "ImageMetadataLV" || name == "ImageMetadataSeqLV|0") {
            map.metadata[std::string(name)] = offset;
        }
        rest.remove_prefix(end + 17);
    }
    return map;
}

/// An empty record if the map lacks the name.
Nd2Record readNd2Metadata(const InputFile& file, const Nd2Map& map, const std::string& name, const Place& place)
{
    if (!map.metadata.contains(name))
        return {};
    const std::optional<Nd2Chunk> chunk = nd2ChunkAt(file, map.metadata.at(name));
    if (!chunk)
        throw InputError(place, concat("the chunk ", name, " of this ND2 file is damaged."));
    if (chunk->size > maxNd2MetadataBytes)
        throw InputError(place,
                         concat("its ND2 metadata are beyond the limit of ", byteSize(maxNd2MetadataBytes), "."));
    return parseNd2Records(nd2BytesAt(file, *chunk), place);
}

/// It opens the file anew for each read, so that a series may have any number of files.
class Nd2File final : public ImageFile {
public:
    explicit Nd2File(const std::filesystem::path& path) : m_info{.path = path, .format = "Nikon ND2"}
    {
        const InputFile file(path);
        const std::string head = file.head(64); // its first chunk holds a text such as "Ver3.0"
        const auto hasVersion = [&head](const char* version) { return head.find(version) != std::string::npos; };
        Nd2Map map = readNd2Map(file, place());
        if (hasVersion("Ver1.") || hasVersion("Ver2.") || (!hasVersion("Ver3.") && map.metadata.empty()))
            refuseUnreadFormat(path, "pre-version-3 Nikon ND2");
        if (!map.metadata.contains("ImageAttributesLV")) {
            throw InputError(place(),
                             "this ND2 file does not end in a list of its chunks that includes the images' "
                             "size. It may have been cut short. Copy it again, or repair it with NIS-Elements.");
        }
        const Nd2Record attributes = readNd2Metadata(file, map, "ImageAttributesLV", place());
        readAttributes(attributes);
        const std::int64_t promised = attributes["uiSequenceCount"].count();
        m_images = std::move(map.images);
        m_images.resize(std::min<std::size_t>(std::ranges::find(m_images, 0) - m_images.begin(), promised));
        if (m_images.empty())
            throw InputError(place(), "this ND2 file holds no images.");
        static_cast<void>(pixelsOf(file, 0));
        m_info.shape.count = std::ssize(m_images) * m_channels;
        PlaneLayout layout = layoutOfExperiment(readNd2Metadata(file, map, "ImageMetadataLV", place()),
                                                std::ssize(m_images), m_channels);
        const Nd2Record picture = readNd2Metadata(file, map, "ImageMetadataSeqLV|0", place());
        layout.channelNames = channelNamesOfPicture(picture, m_channels);
        m_info.layout = std::make_shared<const PlaneLayout>(std::move(layout));
        if (picture["bCalibrated"].number != 0) {
            const double widthNm = 1000 * picture["dCalibration"].number;
            const double aspect = picture["dAspect"].number;
            m_info.camera.setPixelSize(widthNm, aspect > 0 ? widthNm * aspect : widthNm);
        }
        if (std::ssize(m_images) < promised)
            m_info.warnings.push_back(cutShortWarning(m_info));
    }

    [[nodiscard]] const ImageFileInfo& info() const override { return m_info; }

    void read(IndexRange images, std::span<std::byte> out) const override
    {
        const InputFile file(m_info.path);
        const std::size_t bytes = m_info.shape.imageBytes();
        std::vector<std::byte> stored;
        for (std::int64_t number = images.first; number < images.end(); ++number) {
            const std::span<std::byte> image = out.subspan((number - images.first) * bytes, bytes);
            if (m_channels == 1 && storedBytes() == bytes) {
                readStored(file, number, image);
            } else {
                stored.resize(storedBytes());
                if (number == images.first || number % m_channels == 0)
                    readStored(file, number / m_channels, stored);
                copyChannel(stored, number % m_channels, image);
            }
            if constexpr (std::endian::native == std::endian::big)
                swapByteOrder(image, m_info.shape.type);
        }
    }

private:
    [[nodiscard]] Place place() const { return {m_info.path.string()}; }
    [[nodiscard]] std::size_t storedBytes() const { return m_rowBytes * m_info.shape.height; }

    void readAttributes(const Nd2Record& attributes)
    {
        enum Compression : std::uint8_t { Zlib, Lossy, None };
        const Nd2Record* given = attributes.find("eCompression");
        const double compression = given ? given->number : double{None};
        if (compression == double{Lossy})
            refuseUnreadFormat(m_info.path, "lossy Nikon ND2");
        m_isDeflated = compression == double{Zlib};
        const std::int64_t bits = attributes["uiBpcInMemory"].count();
        if (bits != 8 && bits != 16 && bits != 32)
            throw InputError(place(), concat("it has ", bits, "-bit samples, but ND2 is read with 8, 16 or 32."));
        const auto side = [&](const char* name) { return static_cast<std::uint64_t>(attributes[name].count()); };
        m_info.shape = checkedShape(place(), {side("uiHeight"), side("uiWidth")},
                                    bits == 32 ? SampleType::F32 : (bits == 16 ? SampleType::U16 : SampleType::U8));
        if (bits != 32)
            m_info.camera.setBitDepth(attributes["uiBpcSignificant"].count());
        constexpr int maxChannels = 256;
        constexpr std::uint64_t maxStoredBytes = std::uint64_t{1} << 31U;
        const std::uint64_t channels = side("uiComp");
        m_rowBytes = side("uiWidthBytes");
        if (channels == 0 || channels > maxChannels || storedBytes() > maxStoredBytes) {
            throw InputError(place(), concat("its images have ", channels, " channels in ", storedBytes(),
                                             " bytes, but the limit is 1 to ", maxChannels, " channels in ",
                                             byteSize(maxStoredBytes), "."));
        }
        m_channels = static_cast<int>(channels);
        if (storedBytes() < m_info.shape.imageBytes() * channels)
            throw InputError(place(), concat("its rows of ", m_rowBytes, " bytes are too short for their pixels."));
    }

    /// Where an image's stored pixels are. Throws InputError unless they can be all there.
    [[nodiscard]] Nd2Chunk pixelsOf(const InputFile& file, std::int64_t image) const
    {
        constexpr std::uint64_t bestDeflation = 1032;
        const std::optional<Nd2Chunk> chunk = nd2ChunkAt(file, m_images.at(image));
        if (!chunk || chunk->size < nd2TimeStampBytes ||
            (chunk->size - nd2TimeStampBytes) * (m_isDeflated ? bestDeflation : 1) < storedBytes()) {
            throw InputError(place(), concat("image ", image, " is damaged: its chunk does not hold the ",
                                             m_info.shape.sizeText(), " pixels that the file promises."));
        }
        return {chunk->offset + nd2TimeStampBytes, chunk->size - nd2TimeStampBytes};
    }

    void readStored(const InputFile& file, std::int64_t image, std::span<std::byte> out) const
    {
        const Nd2Chunk pixels = pixelsOf(file, image);
        if (!m_isDeflated) {
            file.read(pixels.offset, out);
            return;
        }
        const std::string deflated = nd2BytesAt(file, {pixels.offset, std::min(pixels.size, 2 * out.size() + 4096)});
        uLongf length = out.size();
        const int status = uncompress(reinterpret_cast<Bytef*>(out.data()), &length,
                                      reinterpret_cast<const Bytef*>(deflated.data()), deflated.size());
        if (status != Z_OK || length != out.size())
            throw InputError(place(),
                             concat("image ", image, " is damaged: it does not inflate to ", out.size(), " bytes."));
    }

    /// The channels of a pixel are stored side by side, and rows may be padded.
    void copyChannel(std::span<const std::byte> stored, std::size_t channel, std::span<std::byte> out) const
    {
        const auto copy = [&]<class Sample>(Sample /*type*/) {
            std::byte* to = out.data();
            for (int row = 0; row < m_info.shape.height; ++row) {
                const std::byte* from = &stored[row * m_rowBytes + channel * sizeof(Sample)];
                for (int column = 0; column < m_info.shape.width; ++column, to += sizeof(Sample))
                    std::memcpy(to, from + sizeof(Sample) * m_channels * column, sizeof(Sample));
            }
        };
        if (m_info.shape.type == SampleType::U16)
            copy(std::uint16_t{});
        else if (m_info.shape.type == SampleType::U8)
            copy(std::uint8_t{});
        else
            copy(float{});
    }

    ImageFileInfo m_info;
    std::vector<std::uint64_t> m_images; ///< the offsets of their chunks
    int m_channels = 1;
    std::size_t m_rowBytes = 0;
    bool m_isDeflated = false;
};

} // namespace

bool isNd2(const std::filesystem::path& path)
{
    return InputFile(path).head(nd2Magic.size()) == nd2Magic;
}

std::unique_ptr<ImageFile> openNd2(const std::filesystem::path& path)
{
    return std::make_unique<Nd2File>(path);
}

} // namespace warpfit

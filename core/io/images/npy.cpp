#include "core/io/images/npy.h"

#include "core/base/system.h"
#include "core/base/text.h"
#include "core/io/arrays/read_limits.h"
#include "core/io/arrays/slab_reader.h"
#include "core/io/arrays/strided.h"
#include "core/io/files/pending_file.h"
#include "core/io/files/zero_tail.h"

#include <bit>

namespace warpfit {
namespace {

constexpr char nativeOrder = std::endian::native == std::endian::little ? '<' : '>';

/// The text that follows `'key':` in the header's Python dictionary.
std::string_view entry(const Place& file, std::string_view dictionary, std::string_view key)
{
    const auto colon = dictionary.find(':', dictionary.find(key));
    if (colon == std::string_view::npos)
        throw InputError(file, concat("the .npy header has no '", key, "'."));
    return trimmed(dictionary.substr(colon + 1));
}

std::vector<std::uint64_t> dimensionsIn(const Place& file, std::string_view tuple)
{
    const auto close = tuple.find(')');
    if (!tuple.starts_with('(') || close == std::string_view::npos)
        throw InputError(file, "the shape in the .npy header is not a tuple.");
    std::vector<std::uint64_t> dimensions;
    for (const std::string& part : split(tuple.substr(1, close - 1), ',')) {
        const std::string_view digits = trimmed(std::string_view(part).substr(0, part.find('L'))); // Python 2's long
        if (digits.empty())
            continue;
        const std::int64_t length = parseInteger(digits).value_or(-1);
        if (length < 0)
            throw InputError(file, concat("the shape in the .npy header holds ", inQuotes(digits), ", not a length."));
        dimensions.push_back(length);
    }
    return dimensions;
}

ImageShape imageShapeOf(const NpyHeader& header, const Place& file)
{
    const auto type = sampleType(header.kind, header.elementBytes);
    if (!type) {
        throw InputError(file, concat("the array's type is ", header.description,
                                      header.description.find("i8") == 2 ? " (int64)" : "", ", but only ",
                                      readableSampleTypes, " are read. Convert it with astype('float32')."));
    }
    return checkedShape(file, header.dimensions, *type);
}

/// In Fortran order, the zeros of a broken copy fill the last columns of every image. Throws InputError if they do.
void requireWholeColumns(const std::filesystem::path& path, const NpyHeader& header)
{
    if (!header.fortranOrder || header.dimensions.size() < 2 || header.dimensions.front() < 2 ||
        header.dimensions.back() == 0)
        return;
    std::int64_t length = 1;
    for (const std::uint64_t side : std::span(header.dimensions).first(header.dimensions.size() - 1))
        length *= static_cast<std::int64_t>(side);
    const InputFile file(path);
    const auto read = [&](std::int64_t column, IndexRange part, double* out) {
        std::string bytes(part.count * header.elementBytes, '\0');
        file.read(header.dataOffset + (column * length + part.first) * header.elementBytes,
                  std::as_writable_bytes(std::span(bytes)));
        for (std::size_t at = 0; at < bytes.size(); at += header.elementBytes)
            *out++ =
                std::string_view(bytes).substr(at, header.elementBytes).find_first_not_of('\0') == std::string::npos
                    ? 0
                    : 1;
    };
    if (const auto tail = zeroTailOf(path, {static_cast<std::int64_t>(header.dimensions.back()), length, read});
        tail && tail->cutsStack())
        refuseAsCutShort(path, *tail, "column");
}

class NpyFile final : public ImageFile {
public:
    explicit NpyFile(const std::filesystem::path& path)
        : m_header(readNpyHeader(path)), m_info{.path = path,
                                                .format = "NumPy .npy",
                                                .shape = imageShapeOf(m_header, {path.string()})}
    {
        const std::uint64_t fileBytes = InputFile(path).size();
        const std::uint64_t held = (fileBytes - m_header.dataOffset) / m_info.shape.imageBytes();
        if (held >= static_cast<std::uint64_t>(m_info.shape.count)) {
            requireWholeColumns(path, m_header);
            if (m_header.fortranOrder)
                m_slabs.emplace(m_info.shape.count, m_info.shape.imageBytes(), imagesPerSlab(),
                                std::bind_front(&NpyFile::readTransposed, this));
            return;
        }
        if (held == 0 || m_header.fortranOrder) {
            throw InputError({path.string()},
                             concat("the header promises ", counted(m_info.shape.count, "image"), " of ",
                                    m_info.shape.sizeText(), " pixels, but the file's ", fileBytes,
                                    " bytes limit it to ", held, ". It may have been cut short."));
        }
        m_info.promisedCount = m_info.shape.count;
        m_info.shape.count = static_cast<std::int64_t>(held);
        m_info.warnings.push_back(cutShortWarning(m_info));
    }

    [[nodiscard]] const ImageFileInfo& info() const override { return m_info; }

    void read(IndexRange images, std::span<std::byte> out) const override
    {
        if (m_slabs)
            m_slabs->read(images, out);
        else
            InputFile(m_info.path).read(m_header.dataOffset + images.first * m_info.shape.imageBytes(), out);
        if (m_header.swapped)
            swapByteOrder(out, m_info.shape.type);
    }

private:
    /// Enough for each pixel's run to be worth a read of its own, if memory allows.
    [[nodiscard]] std::int64_t imagesPerSlab() const
    {
        const std::size_t bytes = std::min(ReadLimits::current().cacheBytes() / 2, std::size_t{1} << 28U);
        return static_cast<std::int64_t>(std::min<std::size_t>(bytes / m_info.shape.imageBytes(), 2000));
    }

    /// In Fortran order the image varies fastest, and then the row, so each pixel has a run of its own. They are read
    /// for a small patch of pixels at a time.
    void readTransposed(IndexRange images, std::span<std::byte> out) const
    {
        const ImageShape& shape = m_info.shape;
        const auto width = static_cast<std::size_t>(shape.width);
        const auto height = static_cast<std::size_t>(shape.height);
        const auto count = static_cast<std::size_t>(images.count);
        const std::size_t size = sampleBytes(shape.type);
        constexpr std::size_t patchWidth = 32;
        const std::size_t patchHeight = (std::size_t{1} << 20U) / (patchWidth * count * size) + 1;
        const InputFile file(m_info.path);
        const ByteReader readBytes = std::bind_front(&InputFile::read, &file);
        std::vector<std::byte> patch;
        for (std::size_t left = 0; left < width; left += patchWidth) {
            for (std::size_t top = 0; top < height; top += patchHeight) {
                const std::size_t columns = std::min(patchWidth, width - left);
                const std::size_t rows = std::min(patchHeight, height - top);
                const std::size_t columnBytes = rows * count * size;
                patch.resize(columns * columnBytes);
                for (std::size_t x = 0; x < columns; ++x) {
                    const std::uint64_t first = ((left + x) * height + top) * shape.count + images.first;
                    readRuns(readBytes, m_header.dataOffset + first * size, count * size, shape.count * size,
                             std::span(patch).subspan(x * columnBytes, columnBytes));
                }
                for (std::size_t y = 0; y < rows; ++y)
                    transpose({&patch[y * count * size], columns, count, rows * count, size},
                              &out[((top + y) * width + left) * size], shape.pixels());
            }
        }
    }

    NpyHeader m_header;
    ImageFileInfo m_info;
    std::optional<SlabReader> m_slabs; ///< in Fortran order
};

} // namespace

NpyHeader readNpyHeader(const std::filesystem::path& path)
{
    return parseNpyHeader(InputFile(path).head(longestNpyHeader), {path.string()});
}

NpyHeader parseNpyHeader(std::string_view head, const Place& file)
{
    const auto byte = [&head](std::size_t at) -> std::size_t { return static_cast<unsigned char>(head[at]); };
    if (head.size() < 12)
        throw InputError(file, "the file ends inside its .npy header.");
    if (!head.starts_with(npyMagic))
        throw InputError(file, "it has no .npy header.");
    if (byte(6) < 1 || byte(6) > 3)
        throw InputError(file, concat("the .npy format version is ", byte(6), ", but only 1 to 3 are known."));
    const std::size_t start = byte(6) == 1 ? 10 : 12;
    const std::size_t length = byte(8) | byte(9) << 8U | (start == 12 ? byte(10) << 16U | byte(11) << 24U : 0);
    if (start + length > head.size())
        throw InputError(file, concat("the .npy header promises to be ", length, " bytes long, but is not."));
    const std::string_view dictionary = head.substr(start, length);

    const std::string_view descr = entry(file, dictionary, "descr").substr(0, 40); // '<u2'
    const std::size_t close = descr.size() >= 5 ? descr.find(descr[0], 4) : std::string_view::npos;
    const auto bytes = close <= 5 ? parseInteger(descr.substr(3, close - 3)) : std::nullopt;
    return {.description = std::string(descr.starts_with('[') ? "structured" : descr.substr(0, descr.find(','))),
            .kind = bytes ? descr[2] : '\0',
            .elementBytes = static_cast<std::size_t>(bytes.value_or(0)),
            .swapped = bytes && (descr[1] == '<' || descr[1] == '>') && descr[1] != nativeOrder,
            .fortranOrder = entry(file, dictionary, "fortran_order").starts_with("True"),
            .dimensions = dimensionsIn(file, entry(file, dictionary, "shape")),
            .dataOffset = start + length};
}

std::unique_ptr<ImageFile> openNpy(const std::filesystem::path& path)
{
    return std::make_unique<NpyFile>(path);
}

void writeNpy(PendingFile& file, const ImageShape& shape, std::span<const std::byte> samples)
{
    constexpr std::size_t headerBytes = 118; // so that the data start at byte 128
    std::string dictionary =
        concat("{'descr': '", nativeOrder, sampleName(shape.type).front(), sampleBytes(shape.type),
               "', 'fortran_order': False, 'shape': (", shape.count == 1 ? "" : concat(shape.count, ", "), shape.height,
               ", ", shape.width, ")}");
    dictionary.resize(headerBytes - 1, ' ');
    file.append(concat(npyMagic, '\1', '\0', static_cast<char>(headerBytes), '\0', dictionary, '\n'));
    file.append({reinterpret_cast<const char*>(samples.data()), samples.size()});
}

void writeNpy(const std::filesystem::path& path, const ImageShape& shape, std::span<const std::byte> samples)
{
    PendingFile file(path);
    writeNpy(file, shape, samples);
    file.publish();
}

} // namespace warpfit

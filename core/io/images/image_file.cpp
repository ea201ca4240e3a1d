#include "core/io/images/image_file.h"

#include "core/base/system.h"
#include "core/base/text.h"
#include "core/io/arrays/stack_axes.h"
#include "core/io/files/old_array_formats.h"
#include "core/io/files/text_encoding.h"
#include "core/io/files/zero_tail.h"
#include "core/io/images/hdf5_images.h"
#include "core/io/images/nd2.h"
#include "core/io/images/npy.h"
#include "core/io/images/picasso_raw.h"
#include "core/io/images/tiff.h"
#include "core/io/images/unread_formats.h"

#include <algorithm>
#include <array>

namespace warpfit {
namespace {

class MemoryImages final : public ImageFile {
public:
    MemoryImages(ImageFileInfo info, std::vector<std::byte> samples, std::int64_t first,
                 std::unique_ptr<ImageFile> origin)
        : m_info(std::move(info)), m_samples(std::move(samples)), m_first(first), m_origin(std::move(origin))
    {
    }

    [[nodiscard]] const ImageFileInfo& info() const override { return m_info; }

    void read(IndexRange images, std::span<std::byte> out) const override
    {
        for (std::size_t at = (images.first - m_first) * m_info.shape.imageBytes(); !out.empty(); at = 0) {
            const std::span<const std::byte> rest = std::span(m_samples).subspan(at % m_samples.size());
            const std::size_t bytes = std::min(rest.size(), out.size());
            std::memcpy(out.data(), rest.data(), bytes);
            out = out.subspan(bytes);
        }
    }

    [[nodiscard]] std::vector<Placement> placements(IndexRange images) const override
    {
        return m_origin ? m_origin->placements(images) : ImageFile::placements(images);
    }

private:
    ImageFileInfo m_info;
    std::vector<std::byte> m_samples;
    std::int64_t m_first;
    std::unique_ptr<ImageFile> m_origin;
};

class ArrayImages final : public ImageFile {
public:
    ArrayImages(const std::string& name, const ArrayView& array)
        : m_info{.path = name,
                 .format = "array",
                 .shape = checkedShape({name}, array.dimensions, array.type),
                 .isArray = true},
          m_samples(array.bytes)
    {
    }

    [[nodiscard]] const ImageFileInfo& info() const override { return m_info; }
    void read(IndexRange images, std::span<std::byte> out) const override
    {
        std::ranges::copy(m_samples.subspan(images.first * m_info.shape.imageBytes(), out.size()), out.begin());
    }

private:
    ImageFileInfo m_info;
    std::span<const std::byte> m_samples;
};

/// A raw movie has no first bytes to be known by, and other programs' text may have its ending.
bool isRawMovie(const std::filesystem::path& path, FileFormat format)
{
    const auto isDescribed = [header = std::filesystem::path(path).replace_extension(".yaml")] {
        std::error_code ignored;
        return std::filesystem::is_regular_file(header, ignored) &&
               InputFile(header).head(1 << 20).find("Byte Order") != std::string::npos;
    };
    return path.extension() == ".raw" &&
           (format == FileFormat::Unknown || (format == FileFormat::Text && isDescribed()));
}

/// A file that ends in the zeros of a broken copy, with only the images before them.
class WholeImages final : public ImageFile {
public:
    WholeImages(std::unique_ptr<ImageFile> file, std::int64_t count) : m_file(std::move(file)), m_info(m_file->info())
    {
        std::erase(m_info.warnings, cutShortWarning(m_info));
        m_info.shape.count = count;
        m_info.warnings.push_back(cutShortWarning(m_info));
    }

    [[nodiscard]] const ImageFileInfo& info() const override { return m_info; }
    [[nodiscard]] ImageShape shapeOf(std::int64_t image) const override { return m_file->shapeOf(image); }
    void read(IndexRange images, std::span<std::byte> out) const override { m_file->read(images, out); }
    [[nodiscard]] std::vector<Placement> placements(IndexRange images) const override
    {
        return m_file->placements(images);
    }

private:
    std::unique_ptr<ImageFile> m_file;
    ImageFileInfo m_info;
};

} // namespace

std::string cutShortWarning(const ImageFileInfo& info)
{
    const bool hasChannels = info.layout && countAlong(info.layout->loops, PlaneAxis::Channel) > 1;
    return concat(info.path.string(), " was cut short. Its ",
                  counted(info.shape.count, hasChannels ? "complete page" : "complete frame"), " will be used.");
}

bool ImageFileInfo::isCutShort() const
{
    return std::ranges::any_of(
        warnings, [this](const std::string& one) { return one.starts_with(path.string() + " was cut short."); });
}

std::string ImageShape::sizeText() const
{
    return concat(width, " × ", height);
}

ImageShape checkedShape(const Place& file, const std::vector<std::uint64_t>& dimensions, SampleType type)
{
    const std::vector<std::uint64_t> shape = stackShape(dimensions);
    if (shape.size() != 2 && shape.size() != 3) {
        throw InputError(file, concat("the array has ", counted(std::ssize(dimensions), "dimension"),
                                      ", but images need 2 (row, column) or 3 (image, row, column)."));
    }
    const std::uint64_t count = shape.size() == 3 ? shape.front() : 1;
    const std::uint64_t height = shape[shape.size() - 2];
    const std::uint64_t width = shape.back();
    constexpr std::uint64_t longestSide = 32768;
    constexpr std::uint64_t maxImages = std::uint64_t{1} << 40U;
    if (height == 0 || width == 0 || height > longestSide || width > longestSide || count > maxImages) {
        throw InputError(file, concat("the header promises ", count, " images of ", width, " × ", height,
                                      " pixels, but the limit for a side is 1 to ", longestSide, ", and for images ",
                                      maxImages, "."));
    }
    return {static_cast<std::int64_t>(count), static_cast<int>(height), static_cast<int>(width), type};
}

FileFormat sniffFormat(const std::filesystem::path& path)
{
    using namespace std::string_view_literals;
    const std::string head = InputFile(path).head(4104);
    if (head.starts_with(npyMagic))
        return FileFormat::Npy;
    // HDF5 may follow a user block, as in MATLAB's files.
    for (const std::size_t offset : {0, 512, 1024, 2048, 4096}) {
        if (offset < head.size() && std::string_view(head).substr(offset).starts_with("\x89HDF\r\n\x1a\n"))
            return FileFormat::Hdf5;
    }
    for (const std::string_view magic : {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}) {
        if (head.starts_with(magic))
            return FileFormat::Tiff;
    }
    // Text may be padded with zeros, or cut short by them.
    const std::size_t end = head.find_last_not_of('\0') + 1;
    const bool hasNoZero = head.find('\0') >= end && (end > 0 || head.empty());
    return hasNoZero || encodingOf(head).starts_with("utf-16") ? FileFormat::Text : FileFormat::Unknown;
}

bool isCameraFile(const std::filesystem::path& path)
{
    const FileFormat format = sniffFormat(path);
    return format == FileFormat::Tiff || isNd2(path) || unreadFormatOf(path) || isRawMovie(path, format);
}

std::unique_ptr<ImageFile> openImageFile(const std::filesystem::path& path, const std::string& dataset,
                                         OmeCompanions* companions)
{
    const FileFormat format = sniffFormat(path);
    if (format == FileFormat::Hdf5)
        return openHdf5Images(path, dataset);
    refuseOldArrayFile(path);
    if (const auto name = unreadFormatOf(path))
        refuseUnreadFormat(path, *name);
    const bool isNikon = isNd2(path);
    const bool isRaw = isRawMovie(path, format);
    if (format != FileFormat::Npy && format != FileFormat::Tiff && !isRaw && !isNikon) {
        throw InputError({path.string()}, InputFile(path).size() == 0
                                              ? "the file is empty."
                                              : "its first bytes are not those of a TIFF, ND2, .npy or HDF5 file. "
                                                "Save the images as one of those.");
    }
    if (!dataset.empty())
        throw InputError({path.string()}, "data.dataset is given, but this is not an HDF5 file.", "data.dataset");
    if (isNikon)
        return openNd2(path);
    if (isRaw)
        return openPicassoRaw(path);
    return format == FileFormat::Npy ? openNpy(path) : openTiff(path, companions);
}

std::unique_ptr<ImageFile> withoutZeroTail(std::unique_ptr<ImageFile> file, bool isMovie)
{
    const ImageFileInfo& info = file->info();
    const auto read = [&](std::int64_t image, IndexRange /*part*/, double* out) {
        std::vector<std::byte> samples(info.shape.imageBytes());
        std::vector<float> pixels(info.shape.pixels());
        file->read({image, 1}, samples);
        convertSamples(samples, info.shape.type, std::as_writable_bytes(std::span(pixels)), SampleType::F32);
        std::ranges::copy(pixels, out);
    };
    const auto pixels = static_cast<std::int64_t>(info.shape.pixels());
    const std::optional<ZeroTail> tail = zeroTailOf(info.path, {info.shape.count, pixels, read, pixels});
    if (!tail)
        return file;
    // Where the zeros took a TIFF's later pages, its reader has already left those out.
    const bool hasLostImages = info.isCutShort();
    if (isMovie && tail->wholeItems > 0 && (tail->fillsLastItem || hasLostImages))
        return std::make_unique<WholeImages>(std::move(file), tail->wholeItems);
    if (isMovie ? tail->wholeItems == 0 : tail->cutsStack())
        refuseAsCutShort(info.path, *tail, "image");
    return file;
}

std::unique_ptr<ImageFile> imagesInMemory(ImageFileInfo info, std::vector<std::byte> samples)
{
    return std::make_unique<MemoryImages>(std::move(info), std::move(samples), 0, nullptr);
}

std::unique_ptr<ImageFile> imagesOfArray(const std::string& name, const ArrayView& array)
{
    return std::make_unique<ArrayImages>(name, array);
}

std::unique_ptr<ImageFile> preloaded(std::unique_ptr<ImageFile> file, IndexRange images)
{
    ImageFileInfo info = file->info();
    std::vector<std::byte> samples(images.count * info.shape.imageBytes());
    file->read(images, samples);
    return std::make_unique<MemoryImages>(std::move(info), std::move(samples), images.first, std::move(file));
}

} // namespace warpfit

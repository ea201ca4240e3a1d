#pragma once

#include "core/base/errors.h"
#include "core/engine/stage.h"
#include "core/io/data/input.h"
#include "core/io/images/planes.h"

#include <filesystem>
#include <memory>
#include <optional>

namespace warpfit {

class OmeCompanions;

/// A stack of images: the frames of a movie, or small regions.
struct ImageShape {
    std::int64_t count = 0;
    int height = 0;
    int width = 0;
    SampleType type = SampleType::F32;

    [[nodiscard]] std::size_t pixels() const { return static_cast<std::size_t>(height) * width; }
    [[nodiscard]] std::size_t imageBytes() const { return pixels() * sampleBytes(type); }
    [[nodiscard]] bool hasImagesLike(const ImageShape& other) const
    {
        return height == other.height && width == other.width && type == other.type;
    }
    /// "256 × 128", width first
    [[nodiscard]] std::string sizeText() const;
};

/// Checks the dimensions in a file's header, [row, column] or [image, row, column], with any further axes of length 1.
/// Throws InputError.
[[nodiscard]] ImageShape checkedShape(const Place& file, const std::vector<std::uint64_t>& dimensions, SampleType type);

/// Where a region was cut from a movie.
struct Placement {
    std::int32_t x = 0; ///< the frame pixel of its first pixel
    std::int32_t y = 0;
    std::int64_t frame = 0;
};

/// What a reader found on opening a file.
struct ImageFileInfo {
    std::filesystem::path path; ///< or an array's name
    std::string format;         ///< "TIFF"
    std::string dataset;
    ImageShape shape;
    std::optional<std::int64_t> promisedCount; ///< by the header of a .npy or HDF5 file that holds fewer
    std::optional<double> saturation;          ///< of integers that are read as floats: what the largest stands for
    bool hasPlacements = false;
    CameraMetadata camera;
    std::shared_ptr<const PlaneLayout> layout; ///< null if each image is a frame
    std::vector<std::string> warnings;
    bool isArray = false;

    /// Whether one of those is the `cutShortWarning`.
    [[nodiscard]] bool isCutShort() const;
};

/// For a movie whose `shape` counts only its complete frames.
[[nodiscard]] std::string cutShortWarning(const ImageFileInfo& info);

/// One file's images. Several threads may read at once; every failure is an InputError.
class ImageFile {
public:
    virtual ~ImageFile() = default;

    [[nodiscard]] virtual const ImageFileInfo& info() const = 0;
    /// One image's size and type. They are those of `info` unless the file has positions that differ in them.
    [[nodiscard]] virtual ImageShape shapeOf(std::int64_t /*image*/) const { return info().shape; }
    /// Fills `out` row by row, in the file's sample type and this machine's byte order.
    virtual void read(IndexRange images, std::span<std::byte> out) const = 0;
    [[nodiscard]] virtual std::vector<Placement> placements(IndexRange images) const
    {
        return std::vector<Placement>(images.count);
    }
};

enum class FileFormat : std::uint8_t { Npy, Hdf5, Tiff, Text, Unknown };

/// Judges by content, never by name. Throws InputError if the file cannot be read.
[[nodiscard]] FileFormat sniffFormat(const std::filesystem::path& path);

/// Whether it is of a kind that holds only images, even one that must be converted first.
[[nodiscard]] bool isCameraFile(const std::filesystem::path& path);

/// Opens a .npy, HDF5, TIFF, ND2 or Picasso raw file. `dataset` chooses among an HDF5 file's stacks. The files of a
/// series may share `companions`.
[[nodiscard]] std::unique_ptr<ImageFile>
openImageFile(const std::filesystem::path& path, const std::string& dataset = {}, OmeCompanions* companions = nullptr);

/// For a file that ends in the zeros of a broken copy, gives a movie's whole frames with a warning, and throws
/// InputError for other images. Any other file is given back as it is.
[[nodiscard]] std::unique_ptr<ImageFile> withoutZeroTail(std::unique_ptr<ImageFile> file, bool isMovie);

/// Images that are already in memory. If there are fewer than `info` says, they repeat.
[[nodiscard]] std::unique_ptr<ImageFile> imagesInMemory(ImageFileInfo info, std::vector<std::byte> samples);
/// The images of an array, which are not copied. Throws InputError.
[[nodiscard]] std::unique_ptr<ImageFile> imagesOfArray(const std::string& name, const ArrayView& array);
/// The same file, with `images` read now and served from memory. No others may be asked for.
[[nodiscard]] std::unique_ptr<ImageFile> preloaded(std::unique_ptr<ImageFile> file, IndexRange images);

} // namespace warpfit

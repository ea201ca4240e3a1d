#pragma once

#include "core/io/images/plane_choice.h"

#include <functional>

namespace warpfit {

/// One file's share of a read. A file's checksum is the sum of these, so it does not depend on how reads were split.
struct ChecksumPart {
    std::uint64_t file = 0;
    std::uint64_t sum = 0;
};

/// The sum, modulo 2⁶⁴, of each image's XXH3-64 hash, seeded with its number in its file.
[[nodiscard]] std::uint64_t imageChecksum(std::span<const std::byte> samples, IndexRange images);
/// "xxh3-sum:" and 16 hexadecimal digits.
[[nodiscard]] std::string checksumText(std::uint64_t sum);

/// Opens each input with all its planes. Only images that `isMovie` accepts may be cut short by zeros.
[[nodiscard]] std::vector<std::unique_ptr<ImageFile>>
openImageFiles(const std::vector<Input>& inputs, const std::string& dataset,
               const std::function<bool(const ImageShape&)>& isMovie = {});

/// A rectangle within an image.
struct Crop {
    int left = 0;
    int top = 0;
    int width = 0;
    int height = 0;
};

/// The images of one or more files, numbered on from file to file.
class ImageSeries {
public:
    /// Throws InputError if the files' images differ in size or type.
    explicit ImageSeries(MovieFiles movie);
    explicit ImageSeries(std::unique_ptr<ImageFile> file);
    /// Files with several channels, positions, or slices and times need a `choice`.
    [[nodiscard]] static ImageSeries open(const std::vector<Input>& inputs, const std::string& dataset,
                                          const PlaneChoice& choice = {});

    /// As the files store them.
    [[nodiscard]] const ImageShape& storedShape() const { return m_stored; }
    /// As `read` delivers them: cropped, and in 16 bits where that loses nothing, else float.
    [[nodiscard]] ImageShape shape() const;
    [[nodiscard]] std::vector<ImageFileInfo> files() const;
    [[nodiscard]] bool hasPlacements() const;

    /// Adds to `checksums`, if given. Several threads may read at once.
    void read(IndexRange images, std::span<std::byte> out, std::vector<ChecksumPart>* checksums = nullptr) const;
    /// The same in the stored type.
    void readAsStored(IndexRange images, std::span<std::byte> out, std::vector<ChecksumPart>* checksums) const;
    [[nodiscard]] std::vector<float> image(std::int64_t index) const;
    [[nodiscard]] std::vector<Placement> placements(IndexRange images) const;
    /// Reads `images` into memory now. No others may be asked for afterwards.
    void preload(IndexRange images);
    /// From now on, only this part of each image is delivered. Placements move with it; checksums cover all.
    void crop(const Crop& part) { m_crop = part; }

private:
    /// Calls `visit(file, its images, how many of the range come before them)`.
    template <class Visit>
    void forEachFile(IndexRange images, const Visit& visit) const;

    /// Reads one file's images into `out` in the stored type, cropped, and returns their checksum if it is wanted.
    std::uint64_t readStored(const ImageFile& file, IndexRange images, std::span<std::byte> out, bool isSummed) const;

    std::vector<std::unique_ptr<ImageFile>> m_files;
    std::vector<FileRun> m_runs;
    std::vector<std::int64_t> m_ends; ///< the number of the image after each run's last
    ImageShape m_stored;
    std::optional<Crop> m_crop;
};

} // namespace warpfit

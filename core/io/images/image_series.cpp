#include "core/io/images/image_series.h"

#include "core/base/text.h"
#include "core/io/images/tiff/ome.h"

#include "core/base/checksum.h"
#include <algorithm>

namespace warpfit {

std::uint64_t imageChecksum(std::span<const std::byte> samples, IndexRange images)
{
    std::uint64_t sum = 0;
    for (std::int64_t i = 0; i < images.count; ++i) {
        const std::size_t bytes = samples.size() / images.count;
        sum += checksumOf(samples.subspan(i * bytes, bytes), images.first + i);
    }
    return sum;
}

std::string checksumText(std::uint64_t sum)
{
    std::string digits(16, '0');
    for (auto digit = digits.rbegin(); sum != 0; ++digit, sum >>= 4U)
        *digit = "0123456789abcdef"[sum & 15U];
    return "xxh3-sum:" + digits;
}

std::vector<std::unique_ptr<ImageFile>> openImageFiles(const std::vector<Input>& inputs, const std::string& dataset,
                                                       const std::function<bool(const ImageShape&)>& isMovie)
{
    std::vector<std::unique_ptr<ImageFile>> files;
    files.reserve(inputs.size());
    OmeCompanions companions;
    for (const Input& input : inputs) {
        if (input.array) {
            files.push_back(imagesOfArray(input.path, *input.array));
            continue;
        }
        std::unique_ptr<ImageFile> file = openImageFile(input.path, dataset, &companions);
        const bool holdsFrames = isMovie && isMovie(file->info().shape);
        files.push_back(withoutZeroTail(std::move(file), holdsFrames));
    }
    return files;
}

ImageSeries::ImageSeries(MovieFiles movie)
    : m_files(std::move(movie.files)), m_runs(std::move(movie.runs)), m_stored(m_files.at(0)->info().shape)
{
    const bool filesFollowEachOther = m_runs.empty();
    for (const auto& file : m_files) {
        const ImageShape& shape = file->info().shape;
        if (!shape.hasImagesLike(m_stored)) {
            throw InputError({file->info().path.string()},
                             concat("its images are ", shape.sizeText(), " ", sampleName(shape.type), ", but those of ",
                                    m_files.front()->info().path.string(), " are ", m_stored.sizeText(), " ",
                                    sampleName(m_stored.type), "."));
        }
        if (filesFollowEachOther)
            m_runs.push_back({m_runs.size(), {0, shape.count}});
    }
    m_stored.count = 0;
    for (const FileRun& run : m_runs) {
        m_stored.count += run.images.count;
        m_ends.push_back(m_stored.count);
    }
}

ImageSeries::ImageSeries(std::unique_ptr<ImageFile> file)
    : m_runs{{0, {0, file->info().shape.count}}}, m_ends{file->info().shape.count}, m_stored(file->info().shape)
{
    m_files.push_back(std::move(file));
}

ImageSeries ImageSeries::open(const std::vector<Input>& inputs, const std::string& dataset, const PlaneChoice& choice)
{
    return ImageSeries(withChosenPlanes({openImageFiles(inputs, dataset)}, choice));
}

ImageShape ImageSeries::shape() const
{
    ImageShape shape = m_stored;
    shape.type = shape.type == SampleType::U8 || shape.type == SampleType::U16 ? SampleType::U16 : SampleType::F32;
    if (m_crop) {
        shape.width = m_crop->width;
        shape.height = m_crop->height;
    }
    return shape;
}

std::vector<ImageFileInfo> ImageSeries::files() const
{
    std::vector<ImageFileInfo> infos;
    infos.reserve(m_files.size());
    for (const auto& file : m_files)
        infos.push_back(file->info());
    return infos;
}

bool ImageSeries::hasPlacements() const
{
    return m_crop || std::ranges::any_of(m_files, [](const auto& file) { return file->info().hasPlacements; });
}

template <class Visit>
void ImageSeries::forEachFile(IndexRange images, const Visit& visit) const
{
    for (std::int64_t next = images.first; next < images.end();) {
        const auto index = static_cast<std::size_t>(std::ranges::upper_bound(m_ends, next) - m_ends.begin());
        const FileRun& run = m_runs.at(index);
        const std::int64_t count = std::min(images.end(), m_ends[index]) - next;
        visit(run.file, IndexRange{run.images.end() - (m_ends[index] - next), count}, next - images.first);
        next += count;
    }
}

std::uint64_t ImageSeries::readStored(const ImageFile& file, IndexRange images, std::span<std::byte> out,
                                      bool isSummed) const
{
    if (!m_crop) {
        file.read(images, out);
        return isSummed ? imageChecksum(out, images) : 0;
    }
    const std::size_t each = sampleBytes(m_stored.type);
    const std::int64_t atOnce = static_cast<std::int64_t>(1 + (1U << 20U) / m_stored.imageBytes());
    std::uint64_t sum = 0;
    std::vector<std::byte> whole;
    auto next = out.begin();
    for (std::int64_t first = images.first; first < images.end(); first += atOnce) {
        const IndexRange some{first, std::min(atOnce, images.end() - first)};
        whole.resize(some.count * m_stored.imageBytes());
        file.read(some, whole);
        sum += isSummed ? imageChecksum(whole, some) : 0;
        for (std::int64_t image = 0; image < some.count; ++image) {
            for (int y = m_crop->top; y < m_crop->top + m_crop->height; ++y) {
                next = std::copy_n(&whole[((image * m_stored.height + y) * m_stored.width + m_crop->left) * each],
                                   m_crop->width * each, next);
            }
        }
    }
    return sum;
}

void ImageSeries::read(IndexRange images, std::span<std::byte> out, std::vector<ChecksumPart>* checksums) const
{
    const ImageShape delivered = shape();
    if (delivered.type == m_stored.type)
        return readAsStored(images, out, checksums);
    std::vector<std::byte> stored(images.count * delivered.pixels() * sampleBytes(m_stored.type));
    readAsStored(images, stored, checksums);
    convertSamples(stored, m_stored.type, out.first(images.count * delivered.imageBytes()), delivered.type);
}

void ImageSeries::readAsStored(IndexRange images, std::span<std::byte> out, std::vector<ChecksumPart>* checksums) const
{
    const std::size_t each = shape().pixels() * sampleBytes(m_stored.type);
    forEachFile(images, [&](std::size_t file, IndexRange its, std::int64_t before) {
        const std::uint64_t sum =
            readStored(*m_files[file], its, out.subspan(before * each, its.count * each), checksums != nullptr);
        if (checksums)
            checksums->push_back({file, sum});
    });
}

std::vector<float> ImageSeries::image(std::int64_t index) const
{
    std::vector<std::byte> samples(shape().imageBytes());
    read({index, 1}, samples);
    std::vector<float> pixels(shape().pixels());
    convertSamples(samples, shape().type, std::as_writable_bytes(std::span(pixels)), SampleType::F32);
    return pixels;
}

std::vector<Placement> ImageSeries::placements(IndexRange images) const
{
    std::vector<Placement> all;
    forEachFile(images, [&](std::size_t file, IndexRange its, std::int64_t /*before*/) {
        const std::vector<Placement> some = m_files[file]->placements(its);
        all.insert(all.end(), some.begin(), some.end());
    });
    for (Placement& one : m_crop ? all : std::span<Placement>()) {
        one.x += m_crop->left;
        one.y += m_crop->top;
    }
    return all;
}

void ImageSeries::preload(IndexRange images)
{
    // A file's runs are in its own order, so those within a range follow each other in the file.
    std::map<std::size_t, IndexRange> ranges;
    forEachFile(images, [&ranges](std::size_t file, IndexRange its, std::int64_t /*before*/) {
        ranges.try_emplace(file, IndexRange{its.first, 0}).first->second.count += its.count;
    });
    for (const auto& [file, its] : ranges)
        m_files[file] = preloaded(std::move(m_files[file]), its);
}

} // namespace warpfit

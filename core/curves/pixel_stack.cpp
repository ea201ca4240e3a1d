#include "core/curves/pixel_stack.h"

#include "core/base/text.h"
#include "core/engine/progress.h"
#include "core/io/data/array_archive.h"
#include "core/io/images/image_series.h"
#include "core/io/images/npy.h"
#include "core/io/results/result_file.h"

#include <algorithm>

namespace warpfit::curves {
namespace {

/// An array with fewer axes that are longer than 1 holds a curve in each row.
bool isStackShape(const std::vector<std::uint64_t>& dimensions)
{
    return std::ranges::count_if(dimensions, [](std::uint64_t length) { return length > 1; }) == 3;
}

/// If the input is a stack, its dataset, which is empty unless the file is HDF5.
std::optional<std::string> stackIn(const Input& input, const CurveChoice& choice)
{
    const auto unnamed = [](bool isStack) { return isStack ? std::optional<std::string>("") : std::nullopt; };
    if (input.array)
        return unnamed(isStackShape(input.array->dimensions));
    const FileFormat format = sniffFormat(input.path);
    if (format == FileFormat::Npy)
        return unnamed(isStackShape(readNpyHeader(input.path).dimensions));
    if (format != FileFormat::Hdf5)
        return unnamed(isCameraFile(input.path));
    const std::unique_ptr<ArrayArchive> archive = openHdf5Archive(input.path);
    if (!choice.y.empty()) {
        const std::optional<DatasetInfo> named = archive->find(choice.y.front().node.text);
        return named && named->holdsStack() && isStackShape(named->dimensions) ? std::optional(named->path)
                                                                               : std::nullopt;
    }
    if (!choice.x.empty() || !choice.tables.empty() || isResultFile(input.path))
        return std::nullopt;
    const std::vector<DatasetInfo> all = archive->list();
    return unnamed(std::ranges::any_of(
        all, [](const DatasetInfo& one) { return one.holdsStack() && isStackShape(one.dimensions); }));
}

void refuseColumns(const CurveSpec& spec, const std::string& dataset)
{
    const CurveChoice& choice = spec.choice;
    const auto refuse = [](std::span<const ColumnChoice> given, std::string_view remedy) {
        if (!given.empty())
            given.front().fail(concat("the input is a stack of images, with a curve for each pixel. ", remedy));
    };
    refuse(choice.x, "Give x as {start, step} or {values: [...]}.");
    refuse(std::span(choice.y).subspan(dataset.empty() ? 0 : 1), "Remove it.");
    refuse(choice.groupBy, "Remove it.");
    refuse(choice.tables, "Remove it.");
    if (choice.sigma)
        refuse({&*choice.sigma, 1}, "Give a number.");
    if (!spec.conditions.filters.empty())
        spec.selection.fail("does not apply to a stack of images. Choose its pixels with mask.");
}

} // namespace

std::shared_ptr<const PixelStack> PixelStack::open(const CurveSpec& spec, const std::filesystem::path& scratchFolder,
                                                   const std::stop_token& stop)
{
    const std::optional<std::string> dataset = stackIn(spec.input.resolve().front(), spec.choice);
    if (!dataset && spec.mask.isGiven())
        spec.mask.place.fail("chooses the pixels of a stack of images, but the input is not one.");
    if (!dataset)
        return nullptr;
    refuseColumns(spec, *dataset);
    return std::make_shared<const PixelStack>(spec, *dataset, scratchFolder, stop);
}

PixelStack::PixelStack(const CurveSpec& spec, const std::string& dataset, const std::filesystem::path& scratchFolder,
                       const std::stop_token& stop)
    : m_images(scratchFolder)
{
    const ImageSeries series = ImageSeries::open(spec.input.resolve(), dataset);
    const std::vector<ImageFileInfo> files = series.files();
    m_shape = series.storedShape();
    std::vector<std::byte> image(m_shape.imageBytes());
    std::vector<ChecksumPart> parts;
    Numbers values(spec.mask.leastPeak ? m_shape.pixels() : 0);
    Numbers peaks(values.size(), -HUGE_VAL);
    for (std::int64_t i = 0; i < m_shape.count; ++i) {
        throwIfStopped(stop);
        series.readAsStored({i, 1}, image, &parts);
        m_images.write(i * image.size(), image);
        ArrayView{image, m_shape.type}.read(0, values.size(), values.data());
        std::ranges::transform(values, peaks, peaks.begin(),
                               [](double a, double b) { return a > b && a < HUGE_VAL ? a : b; });
    }
    std::vector<std::uint64_t> checksums(files.size());
    for (const ChecksumPart& part : parts)
        checksums[part.file] += part.sum;
    for (const ImageFileInfo& file : files) {
        m_files.push_back(
            {file.isArray ? file.path : std::filesystem::absolute(file.path), checksumText(checksums[m_files.size()])});
        std::ranges::copy(file.warnings, std::back_inserter(m_warnings));
    }
    choosePixels(spec.mask, peaks);
}

void PixelStack::choosePixels(const PixelMask& mask, const Numbers& peaks)
{
    std::vector<float> image;
    if (mask.image) {
        const ImageSeries series = ImageSeries::open(mask.image->resolve(), "");
        const ImageShape shape = series.shape();
        if (shape.count != 1 || shape.width != m_shape.width || shape.height != m_shape.height) {
            mask.place.fail(concat("has ", counted(shape.count, "image"), " of ", shape.sizeText(),
                                   ", but must be one image of ", m_shape.sizeText(), ", like those of the input."));
        }
        image = series.image(0);
    }
    for (std::size_t pixel = 0; pixel < m_shape.pixels(); ++pixel) {
        if (mask.leastPeak ? peaks[pixel] >= *mask.leastPeak : image.empty() || std::abs(image[pixel]) > 0)
            m_pixels.push_back(static_cast<std::int64_t>(pixel));
    }
    if (m_pixels.empty())
        mask.place.fail("leaves no pixel.");
}

void PixelStack::read(IndexRange curves, const CurveSink& sink) const
{
    const std::int64_t atOnce = std::max<std::int64_t>((1 << 17) / m_shape.count, 16);
    const std::size_t each = sampleBytes(m_shape.type);
    const std::span<const std::int64_t> wanted = std::span(m_pixels).subspan(curves.first, curves.count);
    std::vector<std::byte> bytes;
    Numbers values;
    Numbers y(m_shape.count);
    RawCurve curve{.columns = {{{}, {}, {}, {}, y}}, .isSingle = m_shape.type == SampleType::F32};
    for (auto next = wanted.begin(); next != wanted.end();) {
        const auto end = std::lower_bound(next, wanted.end(), *next + atOnce);
        const IndexRange stretch{*next, end[-1] + 1 - *next};
        const std::int64_t pitch = stretch.count | 1; // which keeps a pixel's values out of each other's cache sets
        bytes.resize(stretch.count * each);
        values.resize(pitch * m_shape.count);
        for (std::int64_t i = 0; i < m_shape.count; ++i) {
            m_images.read(i * m_shape.imageBytes() + stretch.first * each, bytes);
            ArrayView{bytes, m_shape.type}.read(0, stretch.count, &values[i * pitch]);
        }
        for (; next != end; ++next) {
            for (std::int64_t i = 0; i < m_shape.count; ++i)
                y[i] = values[i * pitch + *next - stretch.first];
            curve.name = concat("[", *next / m_shape.width, ", ", *next % m_shape.width, "]");
            sink(curve);
        }
    }
}

} // namespace warpfit::curves

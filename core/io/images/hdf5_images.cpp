#include "core/io/images/hdf5_images.h"

#include "core/base/file_version.h"
#include "core/base/text.h"
#include "core/io/arrays/hdf5_stack.h"
#include "core/io/arrays/packing.h"
#include "core/io/arrays/stack_axes.h"
#include "core/io/arrays/strided.h"
#include "core/io/files/hdf5_chunks.h"
#include "core/io/files/pending_file.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <set>

namespace warpfit {
namespace {

namespace fs = std::filesystem;

constexpr std::array<const char*, 3> placementNames{"x_corner", "y_corner", "frame"};

std::optional<SampleType> sampleTypeOf(hid_t type)
{
    if (H5Tget_class(type) == H5T_INTEGER)
        return sampleType(H5Tget_sign(type) == H5T_SGN_NONE ? 'u' : 'i', H5Tget_size(type));
    return H5Tget_class(type) == H5T_FLOAT ? sampleType('f', H5Tget_size(type)) : std::nullopt;
}

hid_t nativeType(SampleType type)
{
    const std::array types{H5T_NATIVE_UINT8,  H5T_NATIVE_INT8,  H5T_NATIVE_UINT16, H5T_NATIVE_INT16,
                           H5T_NATIVE_UINT32, H5T_NATIVE_INT32, H5T_NATIVE_FLOAT,  H5T_NATIVE_DOUBLE};
    return types[static_cast<std::size_t>(type)];
}

/// An Eiger detector's master file links to the parts of one movie, in files whose names differ only in a number. Gives
/// the advice to read those, or nothing for other stacks.
std::string adviceOnLinkedParts(const h5::Handle& file, const std::vector<DatasetInfo>& stacks)
{
    constexpr const char* digits = "0123456789";
    std::set<fs::path> holders;
    std::set<fs::path> patterns;
    for (const DatasetInfo& stack : stacks) {
        const fs::path holder = fs::absolute(h5::fileNameOf(h5::open(file, stack.path))).lexically_normal();
        const std::string stem = holder.stem().string();
        holders.insert(holder);
        patterns.insert(holder.parent_path() /
                        concat(stem.substr(0, stem.find_last_not_of(digits) + 1), "*", holder.extension().string()));
    }
    if (stacks.size() < 2 || holders.size() < stacks.size() || patterns.size() > 1)
        return {};
    return concat(" They are in files of their own. To read those as one movie, set input to ",
                  patterns.begin()->string(), ".");
}

/// What the largest number of the stored type stands for. Nothing for floats, which do not saturate.
std::optional<double> unpackedSaturation(const h5::Packing& packing, SampleType stored)
{
    const double largest = packing.wrap != 0 ? packing.wrap - 1 : largestSample(stored);
    if (!std::isfinite(largest))
        return std::nullopt;
    // A negative scale makes the least number the brightest.
    const double least = packing.wrap != 0 || sampleName(stored).starts_with('u') ? 0 : -largest - 1;
    return packing.unpacked(packing.scale < 0 ? least : largest);
}

/// `warnings` is told of datasets that cannot be opened, since the movie that was meant might be among them.
DatasetInfo chooseStack(const fs::path& path, const h5::Handle& file, const std::string& wanted,
                        std::vector<std::string>& warnings)
{
    if (const std::optional<DatasetInfo> named = h5::findDataset(file, wanted)) {
        if (!named->problem.empty())
            throw InputError({path.string()}, named->problemText(), "data.dataset");
        return *named;
    }
    std::vector<DatasetInfo> stacks = h5::datasetsUnder(file);
    std::erase_if(stacks, [](const DatasetInfo& one) { return !one.holdsStack() && !one.mayHideNumbers(); });
    const std::string hidden = hiddenDatasetsText(stacks);
    std::erase_if(stacks, std::not_fn(&DatasetInfo::holdsStack));
    if (wanted.empty() && stacks.size() == 1) {
        if (!hidden.empty())
            warnings.push_back(concat(path.string(), ": the images are those of ", stacks.front().path, ".", hidden));
        return stacks.front();
    }
    const std::string missing = wanted.empty() ? "" : concat("there is no dataset ", inQuotes(wanted), "; ");
    const std::string choice =
        stacks.empty() ? concat("it holds no ", hidden.empty() ? "" : "readable ", "3-D dataset (image, row, column).")
                       : concat("it holds ", counted(std::ssize(stacks), "3-D dataset"), ". Set data.dataset to ",
                                alternativeDatasets(stacks), ".");
    throw InputError({path.string()}, concat(missing, choice, adviceOnLinkedParts(file, stacks), hidden),
                     "data.dataset");
}

class Hdf5Images final : public ImageFile {
public:
    Hdf5Images(const fs::path& path, const h5::Handle& file, const DatasetInfo& stack,
               std::vector<std::string> warnings)
        : m_info{.path = path, .format = "HDF5", .dataset = stack.path}, m_isFromMatlab(stack.isFromMatlab)
    {
        m_info.warnings = std::move(warnings);
        const Place place{path.string()};
        const h5::Handle images = h5::open(file, stack.path);
        const h5::Handle fileType(H5Dget_type(images));
        const auto type = stack.holdsNumbers() ? sampleTypeOf(fileType) : std::nullopt;
        if (!type)
            throw InputError(
                place, concat(stack.path, " holds ", stack.type, ", but only ", readableSampleTypes, " are read."));
        const std::vector<hsize_t> shape = stackShape(h5::shapeOf(images));
        std::vector<std::uint64_t> dimensions(shape.begin(), shape.end());
        if (m_isFromMatlab && dimensions.size() >= 2) // from (frame, column, row)
            std::swap(dimensions[dimensions.size() - 2], dimensions.back());
        m_info.shape = m_stored = checkedShape(place, dimensions, *type);
        const std::optional<std::int64_t> chunkedImages = imagesBeforeUnwrittenEnd(images);
        if (H5Tequal(fileType, nativeType(*type)) <= 0)
            m_foreignType.emplace(H5Tcopy(fileType));
        takePacking(h5::packingOf(images));
        m_reader.emplace(path, stack.path, images);
        if (chunkedImages)
            keepWrittenImages(images, *chunkedImages);
        if (std::string holder = h5::fileNameOf(images); holder != h5::fileNameOf(file)) {
            m_linkedVersion = versionOfFile(holder);
            m_linkedFile = std::move(holder);
        }

        for (std::size_t i = 0; i < placementNames.size(); ++i) {
            const std::optional<DatasetInfo> values = h5::findDataset(file, sibling(i));
            if (!values)
                continue;
            if (!values->problem.empty())
                throw InputError(place, values->problemText());
            std::vector<std::uint64_t> list{static_cast<std::uint64_t>(m_stored.count)};
            list.resize(values->isFromMatlab ? 2 : 1, 1);
            if (!std::ranges::is_permutation(values->dimensions, list))
                throw InputError(
                    place, concat(sibling(i), " must be a list of ", m_stored.count, " values, one for each image."));
            m_info.hasPlacements = m_hasPlacement[i] = true;
        }
    }

    [[nodiscard]] const ImageFileInfo& info() const override { return m_info; }

    void read(IndexRange images, std::span<std::byte> out) const override
    {
        std::vector<std::byte> packed(m_packing ? images.count * m_stored.imageBytes() : 0);
        const std::span<std::byte> stored = m_packing ? packed : out;
        h5::reading(m_info.path, concat(m_info.dataset, ", from image ", images.first, ","), [&] {
            m_reader->read(images, stored);
            if (m_foreignType)
                h5::checked(H5Tconvert(*m_foreignType, nativeType(m_stored.type), images.count * m_stored.pixels(),
                                       stored.data(), nullptr, H5P_DEFAULT));
        });
        // A run watches only the files that its job names.
        if (m_linkedVersion && versionOfFile(m_linkedFile) != m_linkedVersion)
            throw InputError({m_linkedFile}, "it changed while it was being read. Wait until it is complete.");
        if (m_isFromMatlab)
            transposeImages(stored);
        if (m_packing)
            unpack(stored, out);
    }

    [[nodiscard]] std::vector<Placement> placements(IndexRange images) const override
    {
        std::vector<Placement> placed(images.count);
        if (!m_info.hasPlacements)
            return placed;
        const h5::Handle file = h5::reading(m_info.path, "the HDF5 file", [this] { return h5::openFile(m_info.path); });
        const auto x = wholeNumbers(file, 0, images);
        const auto y = wholeNumbers(file, 1, images);
        const auto frame = wholeNumbers(file, 2, images);
        for (std::size_t i = 0; i < placed.size(); ++i) {
            placed[i] = {static_cast<std::int32_t>(x[i]), static_cast<std::int32_t>(y[i]),
                         static_cast<std::int64_t>(frame[i])};
        }
        return placed;
    }

private:
    /// How many images have all their chunks, if the writer stopped before the end. Throws if the file lacks any other
    /// values.
    [[nodiscard]] std::optional<std::int64_t> imagesBeforeUnwrittenEnd(hid_t images) const
    {
        const std::vector<hsize_t> shape = h5::shapeOf(images);
        const std::optional<h5::UnwrittenChunk> gap = h5::firstUnwrittenChunk(images);
        if (!gap && H5Pget_layout(h5::Handle(H5Dget_create_plist(images))) == H5D_CHUNKED)
            return std::nullopt;
        if (!gap || gap->storedChunks == 0 || shape.size() < 3) {
            h5::requireStored(images);
            return std::nullopt;
        }
        const std::vector<std::size_t> spare = spareAxesOf(shape);
        std::size_t imageAxis = 0;
        while (std::ranges::count(spare, imageAxis) > 0)
            ++imageAxis;
        const auto frame = static_cast<std::int64_t>(gap->start[imageAxis]);
        if (gap->isEndOfData && frame > 0)
            return frame;
        throw h5::Error(
            concat("frame ", frame, " (counting from 0) was never written, or only in part: its shape promises ",
                   gap->promisedChunks, " chunks, but the file holds only ", gap->storedChunks,
                   ". Save a copy without the frames or pixels that were not written. If the fill value is ",
                   "right for them, save a copy of the whole array"));
    }

    /// The writer may have stopped within its last chunks, whose later images then hold only the fill value.
    void keepWrittenImages(hid_t images, std::int64_t count)
    {
        const h5::Handle creation(H5Dget_create_plist(images));
        std::vector<std::byte> fill(sampleBytes(m_stored.type));
        H5D_fill_time_t time{};
        H5D_fill_value_t kind{};
        h5::checked(H5Pget_fill_time(creation, &time));
        h5::checked(H5Pfill_value_defined(creation, &kind));
        if (time != H5D_FILL_TIME_NEVER && kind == H5D_FILL_VALUE_USER_DEFINED)
            h5::checked(H5Pget_fill_value(creation, h5::Handle(H5Dget_type(images)), fill.data()));
        std::vector<std::byte> blank(m_stored.imageBytes());
        for (std::size_t i = 0; i < blank.size(); ++i)
            blank[i] = fill[i % fill.size()];
        const std::int64_t least = count - static_cast<std::int64_t>(h5::storageOfStack(images).chunk.front()) + 1;
        for (std::vector<std::byte> last(blank.size()); count > least; --count) {
            m_reader->read({count - 1, 1}, last);
            if (last != blank)
                break;
        }
        m_info.promisedCount = std::exchange(m_info.shape.count, count);
        m_info.warnings.push_back(cutShortWarning(m_info));
    }

    void takePacking(h5::Packing packing)
    {
        // netCDF's default fill for an unsigned type is a saturated pixel, and under _Unsigned it is an ordinary one.
        if (packing.wrap != 0 || sampleName(m_stored.type).starts_with('u'))
            packing.defaultFill.reset();
        if (!packing.changesValues() && !packing.marksMissing())
            return;
        m_info.shape.type = SampleType::F32;
        m_info.saturation = unpackedSaturation(packing, m_stored.type);
        m_packing = std::move(packing);
    }

    /// MATLAB stores an image column by column.
    void transposeImages(std::span<std::byte> samples) const
    {
        const auto width = static_cast<std::size_t>(m_stored.width);
        const auto height = static_cast<std::size_t>(m_stored.height);
        std::vector<std::byte> columns(m_stored.imageBytes());
        for (std::size_t at = 0; at < samples.size(); at += columns.size()) {
            std::memcpy(columns.data(), &samples[at], columns.size());
            transpose({columns.data(), width, height, height, sampleBytes(m_stored.type)}, &samples[at], width);
        }
    }

    void unpack(std::span<const std::byte> stored, std::span<std::byte> out) const
    {
        std::vector<double> row(m_stored.width);
        for (std::size_t first = 0; first < out.size() / sizeof(float); first += row.size()) {
            ArrayView{stored, m_stored.type}.read(first, row.size(), row.data());
            m_packing->apply(row);
            convertSamples(std::as_bytes(std::span(row)), SampleType::F64,
                           out.subspan(first * sizeof(float), row.size() * sizeof(float)), SampleType::F32);
        }
    }

    [[nodiscard]] std::string sibling(std::size_t which) const
    {
        return m_info.dataset.substr(0, m_info.dataset.rfind('/') + 1) + placementNames[which];
    }

    [[nodiscard]] std::vector<double> wholeNumbers(hid_t file, std::size_t which, IndexRange images) const
    {
        std::vector<double> values(images.count);
        if (m_hasPlacement[which]) {
            h5::reading(m_info.path, sibling(which), [&] {
                const h5::Handle list = h5::openDataset(file, sibling(which), 0);
                h5::Box box{.count = h5::shapeOf(list)};
                box.start.resize(box.count.size());
                const auto axis = std::ranges::max_element(box.count) - box.count.begin();
                box.start.at(axis) = images.first;
                std::ranges::fill(box.count, 1);
                box.count.at(axis) = images.count;
                h5::readBox(list, h5::storageOf(list), box, H5T_NATIVE_DOUBLE, values.data());
            });
        }
        constexpr double largest = 1e9;
        for (std::size_t i = 0; i < values.size(); ++i) {
            if (values[i] != std::floor(values[i]) || std::abs(values[i]) > largest) {
                throw InputError({m_info.path.string()},
                                 concat(sibling(which), "[", images.first + i, "] is ", values[i],
                                        ", but must be a whole number within ±", largest, "."));
            }
        }
        return values;
    }

    ImageFileInfo m_info;
    ImageShape m_stored; ///< with the type of the values before they are unpacked
    bool m_isFromMatlab;
    std::optional<h5::Handle> m_foreignType; ///< the file's, if that is not this machine's
    std::optional<h5::Packing> m_packing;
    std::optional<h5::StackReader> m_reader;
    std::string m_linkedFile; ///< that holds the images, if an external link leads there
    std::optional<std::string> m_linkedVersion;
    std::array<bool, placementNames.size()> m_hasPlacement{};
};

} // namespace

std::unique_ptr<ImageFile> openHdf5Images(const fs::path& path, const std::string& dataset)
{
    return h5::reading(path, "the HDF5 file", [&] {
        const h5::Handle file = h5::openFile(path);
        std::vector<std::string> warnings;
        const DatasetInfo stack = chooseStack(path, file, dataset, warnings);
        return h5::reading(path, stack.path,
                           [&] { return std::make_unique<Hdf5Images>(path, file, stack, std::move(warnings)); });
    });
}

void writeHdf5Regions(const fs::path& path, const ImageShape& shape, std::span<const std::byte> samples,
                      std::span<const Placement> placements)
{
    std::array<std::vector<std::int64_t>, placementNames.size()> columns;
    for (const Placement& placement : placements) {
        columns[0].push_back(placement.x);
        columns[1].push_back(placement.y);
        columns[2].push_back(placement.frame);
    }
    PendingFile pending(path);
    h5::writeFile(pending, [&](hid_t file) {
        h5::writeArray(file, "rois", nativeType(shape.type),
                       {placements.size(), static_cast<hsize_t>(shape.height), static_cast<hsize_t>(shape.width)},
                       samples.data());
        for (std::size_t i = 0; i < columns.size(); ++i)
            h5::writeArray(file, placementNames[i], H5T_NATIVE_INT64, {placements.size()}, columns[i].data());
    });
    pending.publish();
}

} // namespace warpfit

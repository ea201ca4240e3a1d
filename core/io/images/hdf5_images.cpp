#include "core/io/images/hdf5_images.h"

#include "core/base/text.h"
#include "core/io/files/hdf5.h"
#include "core/io/files/pending_file.h"

#include <algorithm>
#include <array>
#include <cmath>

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

std::string typeName(hid_t type)
{
    const std::size_t bits = 8 * H5Tget_size(type);
    if (H5Tget_class(type) == H5T_INTEGER)
        return concat(H5Tget_sign(type) == H5T_SGN_NONE ? "uint" : "int", bits);
    if (H5Tget_class(type) == H5T_FLOAT)
        return concat("float", bits);
    return H5Tget_class(type) == H5T_STRING ? "text" : "compound";
}

hid_t nativeType(SampleType type)
{
    const std::array types{H5T_NATIVE_UINT8,  H5T_NATIVE_INT8,  H5T_NATIVE_UINT16, H5T_NATIVE_INT16,
                           H5T_NATIVE_UINT32, H5T_NATIVE_INT32, H5T_NATIVE_FLOAT,  H5T_NATIVE_DOUBLE};
    return types[static_cast<std::size_t>(type)];
}

/// Reads part of a dataset along its first dimension.
void readSlab(hid_t dataset, IndexRange range, hid_t type, void* out)
{
    std::vector<hsize_t> count = h5::shapeOf(dataset);
    std::vector<hsize_t> start(count.size(), 0);
    if (count.size() != 2) { // a 2-D dataset is one image
        start.front() = range.first;
        count.front() = range.count;
    }
    const h5::Handle inFile(H5Dget_space(dataset));
    h5::checked(H5Sselect_hyperslab(inFile, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr));
    const h5::Handle inMemory(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr));
    h5::checked(H5Dread(dataset, type, inMemory, inFile, H5P_DEFAULT, out));
}

DatasetInfo chooseStack(const fs::path& path, const std::string& wanted)
{
    std::vector<DatasetInfo> stacks;
    std::vector<std::string> listed;
    for (const DatasetInfo& dataset : listDatasets(path)) {
        if (dataset.path == wanted || dataset.path.substr(1) == wanted)
            return dataset;
        if (dataset.dimensions.size() == 3) {
            stacks.push_back(dataset);
            listed.push_back(concat(dataset.path, " (", dataset.shapeText(), ")"));
        }
    }
    if (wanted.empty() && stacks.size() == 1)
        return stacks.front();
    const std::string missing = wanted.empty() ? "" : concat("there is no dataset ", inQuotes(wanted), "; ");
    const std::string choice = stacks.empty() ? "it holds no 3-D dataset (image, row, column)."
                                              : concat("it holds ", counted(std::ssize(stacks), "3-D dataset"),
                                                       ". Set data.dataset to ", alternatives(listed), ".");
    throw InputError({path.string()}, missing + choice, "data.dataset");
}

class Hdf5Images final : public ImageFile {
public:
    Hdf5Images(const fs::path& path, const DatasetInfo& stack)
        : m_file(h5::openFile(path)),
          m_images(h5::open(m_file, stack.path)), m_info{.path = path, .format = "HDF5", .dataset = stack.path}
    {
        const Place place{path.string()};
        const auto type = sampleTypeOf(h5::Handle(H5Dget_type(m_images)));
        if (!type)
            throw InputError(
                place, concat(stack.path, " holds ", stack.type, ", but only ", readableSampleTypes, " are read."));
        m_info.shape = checkedShape(place, stack.dimensions, *type);
        h5::requireStored(m_images);

        for (std::size_t i = 0; i < placementNames.size(); ++i) {
            if (!h5::exists(m_file, sibling(i)))
                continue;
            const h5::Handle& values = m_placements[i].emplace(h5::open(m_file, sibling(i)));
            if (h5::shapeOf(values) != std::vector<hsize_t>{static_cast<hsize_t>(m_info.shape.count)})
                throw InputError(place, concat(sibling(i), " must be a list of ", m_info.shape.count,
                                               " values, one for each image."));
            m_info.hasPlacements = true;
        }
    }

    [[nodiscard]] const ImageFileInfo& info() const override { return m_info; }

    void read(IndexRange images, std::span<std::byte> out) const override
    {
        h5::reading(m_info.path, concat(m_info.dataset, ", from image ", images.first, ","),
                    [&] { readSlab(m_images, images, nativeType(m_info.shape.type), out.data()); });
    }

    [[nodiscard]] std::vector<Placement> placements(IndexRange images) const override
    {
        const auto x = wholeNumbers(0, images);
        const auto y = wholeNumbers(1, images);
        const auto frame = wholeNumbers(2, images);
        std::vector<Placement> placed(images.count);
        for (std::size_t i = 0; i < placed.size(); ++i) {
            placed[i] = {static_cast<std::int32_t>(x[i]), static_cast<std::int32_t>(y[i]),
                         static_cast<std::int64_t>(frame[i])};
        }
        return placed;
    }

private:
    [[nodiscard]] std::string sibling(std::size_t which) const
    {
        return m_info.dataset.substr(0, m_info.dataset.rfind('/') + 1) + placementNames[which];
    }

    [[nodiscard]] std::vector<double> wholeNumbers(std::size_t which, IndexRange images) const
    {
        std::vector<double> values(images.count);
        if (const auto& dataset = m_placements[which])
            h5::reading(m_info.path, sibling(which),
                        [&] { readSlab(*dataset, images, H5T_NATIVE_DOUBLE, values.data()); });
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

    h5::Handle m_file;
    h5::Handle m_images;
    std::array<std::optional<h5::Handle>, placementNames.size()> m_placements;
    ImageFileInfo m_info;
};

} // namespace

bool DatasetInfo::holdsCurves() const
{
    return (dimensions.size() == 1 || dimensions.size() == 2) && std::ranges::count(dimensions, 0) == 0 &&
           type != "text" && type != "compound";
}

std::string DatasetInfo::shapeText() const
{
    std::vector<std::string> lengths(dimensions.size());
    std::ranges::transform(dimensions, lengths.begin(), [](std::uint64_t length) { return std::to_string(length); });
    return lengths.empty() ? "one value" : join(lengths, " × ");
}

std::vector<DatasetInfo> listDatasets(const fs::path& path)
{
    return h5::reading(path, "the HDF5 file", [&] {
        const h5::Handle file = h5::openFile(path);
        std::vector<std::string> names;
        const auto keep = [](hid_t /*root*/, const char* name, const H5O_info_t* object, void* kept) -> herr_t {
            if (object->type == H5O_TYPE_DATASET)
                static_cast<std::vector<std::string>*>(kept)->push_back(concat("/", name));
            return 0;
        };
        h5::checked(H5Ovisit2(file, H5_INDEX_NAME, H5_ITER_INC, keep, &names, H5O_INFO_BASIC));

        std::vector<DatasetInfo> datasets;
        for (const std::string& name : names) {
            const h5::Handle dataset = h5::open(file, name);
            const std::vector<hsize_t> shape = h5::shapeOf(dataset);
            datasets.push_back({name, {shape.begin(), shape.end()}, typeName(h5::Handle(H5Dget_type(dataset)))});
        }
        return datasets;
    });
}

std::unique_ptr<ImageFile> openHdf5Images(const fs::path& path, const std::string& dataset)
{
    const DatasetInfo stack = chooseStack(path, dataset);
    return h5::reading(path, stack.path, [&] { return std::make_unique<Hdf5Images>(path, stack); });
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

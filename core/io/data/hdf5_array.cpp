#include "core/io/arrays/hdf5_storage.h"
#include "core/io/arrays/packing.h"
#include "core/io/arrays/read_limits.h"
#include "core/io/data/array_archive.h"

#include <algorithm>

namespace warpfit {
namespace {

/// With room for the chunks that neighbouring reads share, and for one at least.
h5::Handle openWithCache(hid_t file, const std::string& name, const h5::Storage& storage)
{
    const std::size_t room = std::min(ReadLimits::current().cacheBytes(), std::size_t{64} << 20U);
    return h5::openDataset(file, name, // each source of a virtual dataset has a cache of its own
                           std::max(room / (storage.mappings + 1), storage.isFiltered() ? storage.chunkBytes : 0));
}

/// A dataset with its axes in the file's order.
class Hdf5Array final : public NumericArray {
public:
    Hdf5Array(std::filesystem::path path, hid_t file, const DatasetInfo& dataset)
        : m_path(std::move(path)), m_storage(h5::storageOf(h5::open(file, dataset.path))),
          m_dataset(openWithCache(file, dataset.path, m_storage)), m_packing(h5::packingOf(m_dataset)),
          m_shape(h5::shapeOf(m_dataset))
    {
        // netCDF leaves out the chunks that hold only missing values.
        if (!m_packing.marksUnwritten || m_storage.mappings > 0 || H5Dget_storage_size(m_dataset) == 0)
            h5::requireStored(m_dataset);
        h5::requireRoomForChunk(m_path, dataset.path, m_storage);
        const bool isVector = m_shape.size() == 1 || (dataset.isFromMatlab && std::ranges::count(m_shape, 1) > 0);
        m_pointAxis = isVector ? std::ranges::max_element(m_shape) - m_shape.begin() : 1;
        m_info = {.name = dataset.path,
                  .type = m_packing.changesValues() ? "float64" : dataset.type,
                  .rows = isVector ? 1 : static_cast<std::int64_t>(m_shape.front()),
                  .length = static_cast<std::int64_t>(m_shape[m_pointAxis]),
                  .isOneDimensional = isVector};
        if (!isVector && !m_storage.chunk.empty()) {
            m_info.chunkRows = static_cast<std::int64_t>(m_storage.chunk.front());
            m_info.chunkLength = static_cast<std::int64_t>(m_storage.chunk.back());
        }
        for (const char* name : {"unit", "units", "Units"}) {
            if (m_info.unit.empty())
                m_info.unit = h5::asUtf8(h5::readTextAttribute(m_dataset, name));
        }
    }

    [[nodiscard]] const Info& info() const override { return m_info; }

    void read(IndexRange rows, IndexRange part, double* out) const override
    {
        h5::Box box{std::vector<hsize_t>(m_shape.size(), rows.first), std::vector<hsize_t>(m_shape.size(), rows.count)};
        box.start[m_pointAxis] = part.first;
        box.count[m_pointAxis] = part.count;
        h5::reading(m_path, m_info.name, [&] { h5::readBox(m_dataset, m_storage, box, H5T_NATIVE_DOUBLE, out); });
        m_packing.apply({out, static_cast<std::size_t>(rows.count * part.count)});
    }

private:
    std::filesystem::path m_path;
    h5::Storage m_storage;
    h5::Handle m_dataset;
    h5::Packing m_packing;
    std::vector<hsize_t> m_shape;
    std::size_t m_pointAxis = 0;
    Info m_info;
};

class Hdf5Archive final : public ArrayArchive {
public:
    explicit Hdf5Archive(const std::filesystem::path& file) : ArrayArchive(file), m_file(h5::openFile(file)) {}

    [[nodiscard]] std::vector<DatasetInfo> list() const override
    {
        return h5::reading(path(), "the HDF5 file", [this] { return h5::datasetsUnder(m_file); });
    }

    [[nodiscard]] std::optional<DatasetInfo> find(const std::string& name) const override
    {
        return h5::reading(path(), name, [&] { return h5::findDataset(m_file, name); });
    }

    [[nodiscard]] std::unique_ptr<NumericArray> open(const DatasetInfo& dataset) const override
    {
        std::unique_ptr<NumericArray> array =
            h5::reading(path(), dataset.path, [&] { return std::make_unique<Hdf5Array>(path(), m_file, dataset); });
        if (dataset.isFromMatlab && !array->info().isOneDimensional)
            return transposed(std::move(array));
        return array;
    }

private:
    h5::Handle m_file;
};

} // namespace

std::unique_ptr<ArrayArchive> openHdf5Archive(const std::filesystem::path& path)
{
    return h5::reading(path, "the HDF5 file", [&] { return std::make_unique<Hdf5Archive>(path); });
}

std::unique_ptr<NumericArray> openHdf5Array(const std::filesystem::path& path, const std::string& dataset)
{
    const std::unique_ptr<ArrayArchive> archive = openHdf5Archive(path);
    return archive->open(archive->requireCurves(dataset));
}

} // namespace warpfit

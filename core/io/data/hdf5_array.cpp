#include "core/base/text.h"
#include "core/io/data/numeric_array.h"
#include "core/io/files/hdf5.h"
#include "core/io/images/hdf5_images.h"

#include <algorithm>

namespace warpfit {
namespace {

class Hdf5Array final : public NumericArray {
public:
    Hdf5Array(const std::filesystem::path& path, const DatasetInfo& dataset)
        : m_path(path), m_file(h5::openFile(path)), m_dataset(h5::open(m_file, dataset.path))
    {
        h5::requireStored(m_dataset);
        const std::vector<std::uint64_t>& shape = dataset.dimensions;
        m_info = {.name = dataset.path,
                  .type = dataset.type,
                  .rows = static_cast<std::int64_t>(shape.size() == 2 ? shape.front() : 1),
                  .length = static_cast<std::int64_t>(shape.back()),
                  .isOneDimensional = shape.size() == 1};
        for (const char* name : {"unit", "units", "Units"}) {
            if (m_info.unit.empty())
                m_info.unit = h5::readTextAttribute(m_dataset, name);
        }
    }

    [[nodiscard]] const Info& info() const override { return m_info; }

    void read(IndexRange rows, IndexRange part, double* out) const override
    {
        h5::reading(m_path, m_info.name, [&] {
            const std::array start{static_cast<hsize_t>(rows.first), static_cast<hsize_t>(part.first)};
            const std::array count{static_cast<hsize_t>(rows.count), static_cast<hsize_t>(part.count)};
            const int skipped = m_info.isOneDimensional ? 1 : 0;
            const h5::Handle inFile(H5Dget_space(m_dataset));
            h5::checked(
                H5Sselect_hyperslab(inFile, H5S_SELECT_SET, &start[skipped], nullptr, &count[skipped], nullptr));
            const h5::Handle inMemory(H5Screate_simple(2 - skipped, &count[skipped], nullptr));
            h5::checked(H5Dread(m_dataset, H5T_NATIVE_DOUBLE, inMemory, inFile, H5P_DEFAULT, out));
        });
    }

private:
    std::filesystem::path m_path;
    h5::Handle m_file;
    h5::Handle m_dataset;
    Info m_info;
};

} // namespace

std::unique_ptr<NumericArray> openHdf5Array(const std::filesystem::path& path, const DatasetInfo& dataset)
{
    return h5::reading(path, dataset.path, [&] { return std::make_unique<Hdf5Array>(path, dataset); });
}

std::unique_ptr<NumericArray> openHdf5Array(const std::filesystem::path& path, const std::string& dataset)
{
    std::vector<std::string> choices;
    for (const DatasetInfo& one : listDatasets(path)) {
        if (one.holdsCurves() && (one.path == dataset || one.path.substr(1) == dataset))
            return openHdf5Array(path, one);
        if (one.holdsCurves() && choices.size() < 30)
            choices.push_back(concat(one.path, " (", one.shapeText(), ")"));
    }
    throw InputError({path.string()},
                     concat("there is no dataset ", inQuotes(dataset), " of numbers in 1 or 2 dimensions.",
                            choices.empty() ? "" : concat(" Choose ", alternatives(choices), ".")));
}

} // namespace warpfit

#include "core/analyses/xpcs/input/hdf5_fields.h"

#include "core/base/text.h"
#include "core/job/settings/located.h"

#include <algorithm>
#include <utility>

namespace warpfit::xpcs {

Hdf5Fields::Hdf5Fields(std::filesystem::path path)
    : m_path(std::move(path)), m_file(h5::reading(m_path, "the HDF5 file", [this] { return h5::openFile(m_path); }))
{
}

void Hdf5Fields::fail(const std::string& cause) const
{
    throw InputError({m_path.string()}, cause);
}

bool Hdf5Fields::has(const std::string& name) const
{
    return h5::exists(m_file, name);
}

std::vector<DatasetInfo> Hdf5Fields::under(std::string_view prefix) const
{
    const std::string group(prefix.substr(0, prefix.rfind('/')));
    std::vector<DatasetInfo> found = h5::reading(m_path, group, [&] { return h5::datasetsUnder(m_file, group); });
    std::erase_if(found, [prefix](const DatasetInfo& one) { return !one.path.starts_with(prefix); });
    std::ranges::sort(found, inNaturalOrder, &DatasetInfo::path);
    return found;
}

std::vector<hsize_t> Hdf5Fields::shape(const std::string& name) const
{
    return h5::reading(m_path, name, [&] { return h5::shapeOf(h5::open(m_file, name)); });
}

Numbers Hdf5Fields::numbers(const std::string& name) const
{
    return h5::reading(m_path, name, [&] {
        return has(name) ? h5::readArray<double>(h5::open(m_file, name), H5T_NATIVE_DOUBLE) : Numbers();
    });
}

std::vector<std::string> Hdf5Fields::texts(const std::string& name) const
{
    return h5::reading(m_path, name,
                       [&] { return has(name) ? h5::readTexts(h5::open(m_file, name)) : std::vector<std::string>(); });
}

Numbers Hdf5Fields::required(const std::string& name, const char* purpose) const
{
    Numbers values = numbers(name);
    if (values.empty())
        fail(concat(name, " is missing. It gives ", purpose, "."));
    return values;
}

} // namespace warpfit::xpcs

#include "core/io/files/hdf5_virtual.h"

#include "core/base/system.h"
#include "core/base/text.h"

#include <algorithm>
#include <array>
#include <map>

namespace warpfit::h5 {
namespace {

namespace fs = std::filesystem;

/// A name may hold %b, for the number of each block of a series. The series must at least have its first.
std::string nameOfFirstBlock(decltype(&H5Pget_virtual_filename) get, hid_t creation, std::size_t mapping)
{
    std::string pattern(checked(get(creation, mapping, nullptr, 0)), '\0');
    checked(get(creation, mapping, pattern.data(), pattern.size() + 1));
    std::string name;
    for (std::size_t i = 0; i < pattern.size(); ++i)
        name += pattern[i] == '%' && pattern[++i] == 'b' ? '0' : pattern[i];
    return name;
}

struct VirtualSource {
    VirtualSource(hid_t creation, std::size_t mapping)
        : file(nameOfFirstBlock(H5Pget_virtual_filename, creation, mapping)),
          dataset(nameOfFirstBlock(H5Pget_virtual_dsetname, creation, mapping))
    {
    }

    [[nodiscard]] Error error(std::string_view problem) const
    {
        return Error{concat("some of its values are in the dataset ", inQuotes(dataset), " of ",
                            file == "." ? "the same file" : file, ", ", problem)};
    }

    std::string file;
    std::string dataset;
};

/// Looks where HDF5 does, in the same order. Empty if the file is in none of those places.
fs::path findSourceFile(const fs::path& named, const fs::path& folder)
{
    const fs::path relative = named.is_absolute() ? named.filename() : named;
    std::vector<fs::path> places;
    if (named.is_absolute())
        places.push_back(named);
    constexpr std::string_view origin = "${ORIGIN}";
    for (const std::string& prefix : split(environmentVariable("HDF5_VDS_PREFIX").value_or(""), ':')) {
        if (!prefix.empty())
            places.push_back((prefix.starts_with(origin) ? folder.string() + prefix.substr(origin.size()) : prefix) /
                             relative);
    }
    places.insert(places.end(), {folder / relative, relative});
    std::error_code ignored;
    const auto found = std::ranges::find_if(places, [&](const fs::path& one) { return fs::exists(one, ignored); });
    return found == places.end() ? fs::path() : *found;
}

/// Whether the part that a mapping takes lies within a source of this shape.
bool liesWithin(hid_t creation, std::size_t mapping, const std::vector<hsize_t>& shape)
{
    const Handle target(H5Pget_virtual_vspace(creation, mapping));
    const Handle part(H5Pget_virtual_srcspace(creation, mapping));
    std::array<hsize_t, H5S_MAX_RANK> first{};
    std::array<hsize_t, H5S_MAX_RANK> last{};
    if (H5Sget_select_type(target) == H5S_SEL_HYPERSLABS) {
        checked(H5Sget_select_bounds(target, first.data(), last.data()));
        if (std::ranges::count(last, H5S_UNLIMITED) > 0) // then the sources decide the extent
            return true;
    }
    if (H5Sget_select_type(part) == H5S_SEL_ALL) {
        const Handle whole(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
        return H5Sget_simple_extent_npoints(whole) == H5Sget_select_npoints(target);
    }
    if (H5Sget_select_npoints(part) == 0)
        return true;
    checked(H5Sget_select_bounds(part, first.data(), last.data()));
    return H5Sget_simple_extent_ndims(part) == std::ssize(shape) &&
           std::equal(shape.begin(), shape.end(), last.begin(), std::greater());
}

void requireSourcesToDepth(hid_t dataset, hid_t creation, int depth)
{
    if (depth == 0)
        throw Error("its virtual datasets lead round in a circle");
    std::size_t count = 0;
    checked(H5Pget_virtual_count(creation, &count));
    std::map<std::pair<std::string, std::string>, std::vector<hsize_t>> shapes;
    for (std::size_t mapping = 0; mapping < count; ++mapping) {
        const VirtualSource named(creation, mapping);
        const auto [shape, isNew] = shapes.try_emplace({named.file, named.dataset});
        if (isNew) {
            const Handle source = openSource(dataset, creation, mapping);
            try {
                shape->second = shapeOf(source);
                if (const Handle its(H5Dget_create_plist(source)); H5Pget_layout(its) == H5D_VIRTUAL)
                    requireSourcesToDepth(source, its, depth - 1);
                else
                    requireStored(source);
            } catch (const Error& error) {
                throw named.error(concat("and ", error.what()));
            }
        }
        if (!liesWithin(creation, mapping, shape->second))
            throw named.error("which does not have the size that is taken from it");
    }
}

} // namespace

Handle openSource(hid_t dataset, hid_t creation, std::size_t mapping)
{
    const VirtualSource named(creation, mapping);
    const fs::path own = fs::absolute(fileNameOf(dataset));
    const fs::path path = named.file == "." ? own : findSourceFile(named.file, own.parent_path());
    if (path.empty())
        throw named.error("and that file is missing");
    try {
        const Handle file = openFile(path);
        if (exists(file, named.dataset))
            return Handle(H5Dopen2(file, named.dataset.c_str(), H5P_DEFAULT));
    } catch (const Error& error) {
        throw named.error(concat("which cannot be read: ", error.what()));
    }
    throw named.error("which is missing");
}

void requireSources(hid_t dataset, hid_t creation)
{
    requireSourcesToDepth(dataset, creation, 6);
}

} // namespace warpfit::h5

#include "core/io/files/hdf5_virtual.h"

#include "core/base/system.h"
#include "core/base/text.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

namespace warpfit::h5 {
namespace {

namespace fs = std::filesystem;

/// A name may hold %b, for the number of each block of a series.
std::string nameOfBlock(decltype(&H5Pget_virtual_filename) get, hid_t creation, std::size_t mapping, hsize_t block)
{
    std::string pattern(checked(get(creation, mapping, nullptr, 0)), '\0');
    checked(get(creation, mapping, pattern.data(), pattern.size() + 1));
    std::string name;
    for (std::size_t i = 0; i < pattern.size(); i += pattern[i] == '%' ? 2 : 1)
        name += pattern.compare(i, 2, "%b") == 0 ? concat(block) : concat(pattern[i]);
    return name;
}

struct VirtualSource {
    VirtualSource(hid_t creation, std::size_t mapping, hsize_t block = 0)
        : file(nameOfBlock(H5Pget_virtual_filename, creation, mapping, block)),
          dataset(nameOfBlock(H5Pget_virtual_dsetname, creation, mapping, block))
    {
    }

    bool operator==(const VirtualSource&) const = default;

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

/// Empty if it is missing. `owner` is the file of the virtual dataset.
fs::path fileOfSource(const VirtualSource& named, const fs::path& owner)
{
    return named.file == "." ? owner : findSourceFile(named.file, owner.parent_path());
}

Handle openNamedSource(const VirtualSource& named, const fs::path& owner)
{
    const fs::path path = fileOfSource(named, owner);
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

/// Whether the part that a mapping takes, which has `count` values, lies within a source of this shape.
bool liesWithin(hid_t creation, std::size_t mapping, hsize_t count, const std::vector<hsize_t>& shape)
{
    const Handle part(H5Pget_virtual_srcspace(creation, mapping));
    if (H5Sget_select_type(part) == H5S_SEL_ALL)
        return std::accumulate(shape.begin(), shape.end(), hsize_t{1}, std::multiplies()) == count;
    if (H5Sget_select_npoints(part) == 0)
        return true;
    std::array<hsize_t, H5S_MAX_RANK> first{};
    std::array<hsize_t, H5S_MAX_RANK> last{};
    checked(H5Sget_select_bounds(part, first.data(), last.data()));
    return H5Sget_simple_extent_ndims(part) == std::ssize(shape) &&
           std::equal(shape.begin(), shape.end(), last.begin(), std::greater());
}

/// Whether the sources decide how far the selection goes.
bool isUnlimited(hid_t target)
{
    if (H5Sget_select_type(target) != H5S_SEL_HYPERSLABS)
        return false;
    std::array<hsize_t, H5S_MAX_RANK> first{};
    std::array<hsize_t, H5S_MAX_RANK> last{};
    checked(H5Sget_select_bounds(target, first.data(), last.data()));
    return std::ranges::count(last, H5S_UNLIMITED) > 0;
}

/// What a mapping with %b takes.
struct BlockSeries {
    /// `shape` is the virtual dataset's.
    BlockSeries(hid_t target, const std::vector<hsize_t>& shape)
    {
        std::array<hsize_t, H5S_MAX_RANK> start{};
        std::array<hsize_t, H5S_MAX_RANK> stride{};
        std::array<hsize_t, H5S_MAX_RANK> count{};
        std::array<hsize_t, H5S_MAX_RANK> block{};
        checked(H5Sget_regular_hyperslab(target, start.data(), stride.data(), count.data(), block.data()));
        for (std::size_t i = 0; i < shape.size(); ++i) {
            valuesEach *= block[i] * (count[i] == H5S_UNLIMITED ? 1 : count[i]);
            if (count[i] == H5S_UNLIMITED && shape[i] > start[i])
                blocks = (shape[i] - start[i] - 1) / std::max<hsize_t>(stride[i], 1) + 1;
        }
    }

    hsize_t blocks = 1; ///< that begin within the shape, but at least the first
    hsize_t valuesEach = 1;
};

class SourceChecker {
public:
    SourceChecker(hid_t dataset, hid_t creation, int depth)
        : m_dataset(dataset), m_creation(creation), m_depth(depth), m_owner(fs::absolute(fileNameOf(dataset)))
    {
        if (depth == 0)
            throw Error("its virtual datasets lead round in a circle");
    }

    void requireAll()
    {
        std::size_t count = 0;
        checked(H5Pget_virtual_count(m_creation, &count));
        for (std::size_t mapping = 0; mapping < count; ++mapping) {
            const Handle target(H5Pget_virtual_vspace(m_creation, mapping));
            if (!isUnlimited(target))
                requireBlock(mapping, 0, H5Sget_select_npoints(target));
            else if (VirtualSource(m_creation, mapping, 0) == VirtualSource(m_creation, mapping, 1))
                shapeOfWhole(VirtualSource(m_creation, mapping));
            else
                requireSeries(mapping, BlockSeries(target, shapeOf(m_dataset)));
        }
    }

private:
    /// HDF5 ends a series at its first missing source, so a gap shows only in that later ones exist.
    void requireSeries(std::size_t mapping, const BlockSeries& series)
    {
        for (hsize_t block = 0; block < series.blocks; ++block)
            requireBlock(mapping, block, series.valuesEach);
        constexpr hsize_t longestGap = 1000;
        const VirtualSource next(m_creation, mapping, series.blocks);
        for (hsize_t block = series.blocks + 1; block <= series.blocks + longestGap; ++block) {
            const VirtualSource later(m_creation, mapping, block);
            const fs::path path = fileOfSource(later, m_owner);
            const bool sharesFile = later.file == next.file;
            if (!path.empty() && (!sharesFile || exists(openFile(path), later.dataset))) {
                throw next.error(concat("which is missing or unreadable, though the series goes on in ",
                                        sharesFile ? inQuotes(later.dataset) : later.file, ". Restore it"));
            }
        }
    }

    void requireBlock(std::size_t mapping, hsize_t block, hsize_t values)
    {
        const VirtualSource named(m_creation, mapping, block);
        if (!liesWithin(m_creation, mapping, values, shapeOfWhole(named)))
            throw named.error("which does not have the size that is taken from it");
    }

    /// Throws unless the source holds all the values of its shape.
    const std::vector<hsize_t>& shapeOfWhole(const VirtualSource& named)
    {
        const auto [shape, isNew] = m_shapes.try_emplace({named.file, named.dataset});
        if (!isNew)
            return shape->second;
        const Handle source = openNamedSource(named, m_owner);
        try {
            shape->second = shapeOf(source);
            if (const Handle its(H5Dget_create_plist(source)); H5Pget_layout(its) == H5D_VIRTUAL)
                SourceChecker(source, its, m_depth - 1).requireAll();
            else
                requireStored(source);
        } catch (const Error& error) {
            throw named.error(concat("and ", error.what()));
        }
        return shape->second;
    }

    hid_t m_dataset;
    hid_t m_creation;
    int m_depth;
    fs::path m_owner;
    std::map<std::pair<std::string, std::string>, std::vector<hsize_t>> m_shapes;
};

} // namespace

Handle openSource(hid_t dataset, hid_t creation, std::size_t mapping)
{
    return openNamedSource(VirtualSource(creation, mapping), fs::absolute(fileNameOf(dataset)));
}

void requireSources(hid_t dataset, hid_t creation)
{
    SourceChecker(dataset, creation, 6).requireAll();
}

} // namespace warpfit::h5

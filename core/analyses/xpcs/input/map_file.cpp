#include "core/analyses/xpcs/input/map_file.h"

#include "core/base/system.h"
#include "core/base/text.h"
#include "core/io/arrays/dataset_list.h"
#include "core/io/files/zero_tail.h"
#include "core/io/files/zip_archive.h"
#include "core/io/images/npy.h"
#include <algorithm>

namespace warpfit::xpcs {
namespace {

/// Returns the file unchanged, unless its maps end in the zeros that an interrupted copy leaves.
MapFile wholeMaps(MapFile file)
{
    const std::int64_t side = file.frames;
    std::pair<std::int64_t, MapReader> open{-1, {}};
    const auto read = [&](std::int64_t row, IndexRange part, double* out) {
        if (open.first != row / side)
            open = {row / side, file.open(static_cast<int>(row / side))};
        open.second({row % side, 1}, part, out);
        // A map may be stored as its upper half, so zeros before the rest of a row's values do not count.
        if (double* upper = out + row % side + 1;
            std::any_of(upper, out + side, [](double value) { return value != 0; }))
            std::fill(out, upper, 1);
    };
    // A whole map may be blank, and so may the last row of an upper half.
    const auto cutsMap = [side](const ZeroTail& tail) {
        return tail.fillsLastItem && (tail.wholeItems + 1) % side > 1;
    };
    if (const auto tail = zeroTailOf(file.path, {std::ssize(file.bins) * side, side, read, side});
        tail && cutsMap(*tail))
        refuseAsCutShort(file.path, *tail, "row");
    return file;
}

MapFile mapOfArray(const std::string& name, const ArrayView& array)
{
    const int side = sideOf(name, "the array", array.dimensions);
    MapReader read = [array, side](IndexRange rows, IndexRange columns, double* out) {
        for (std::int64_t i = 0; i < rows.count; ++i)
            array.read((rows.first + i) * side + columns.first, columns.count, out + i * columns.count);
    };
    return {.path = name,
            .layout = MapLayout::Array,
            .frames = side,
            .isDouble = array.type != SampleType::F32,
            .bins = {{notANumber, 0}},
            .open = [read](int /*map*/) { return read; }};
}

} // namespace

std::string layoutName(MapLayout layout)
{
    constexpr std::array names{"aps_u", "aps_old", "npz", "npy", "array"};
    return names.at(static_cast<std::size_t>(layout));
}

MapFile openMapFile(const Input& input, const std::filesystem::path& scratchFolder)
{
    const std::filesystem::path& path = input.path;
    if (input.array)
        return mapOfArray(path, *input.array);
    if (isZipFile(path))
        return openNpzMaps(path, scratchFolder);
    const FileFormat format = sniffFormat(path);
    if (format == FileFormat::Npy)
        return wholeMaps(openNpyMap(path));
    if (format == FileFormat::Hdf5)
        return wholeMaps(openApsFile(path, scratchFolder));
    throw InputError({path.string()},
                     InputFile(path).size() == 0
                         ? "the file is empty."
                         : "two-time maps must be in an APS HDF5 file, a .npz or a .npy, and this is none of them.");
}

bool mayHoldMaps(const std::filesystem::path& path)
{
    if (isZipFile(path))
        return ZipArchive(path).sizeOf("c2_exp.npy").has_value();
    const FileFormat format = sniffFormat(path);
    if (format == FileFormat::Npy) {
        const NpyHeader header = readNpyHeader(path);
        return header.kind == 'f' && header.dimensions.size() == 2 && header.dimensions[0] == header.dimensions[1];
    }
    return format == FileFormat::Hdf5 &&
           (!listDatasets(path, "/xpcs").empty() || !listDatasets(path, "/exchange/C2T_all").empty());
}

bool isZipFile(const std::filesystem::path& path)
{
    return InputFile(path).head(4) == "PK\3\4";
}

int sideOf(const std::filesystem::path& path, const std::string& name, std::span<const std::uint64_t> dimensions)
{
    constexpr std::uint64_t maxFrames = 200'000;
    if (dimensions.size() != 2 || dimensions[0] != dimensions[1] || dimensions[0] == 0) {
        const DatasetInfo shape{.dimensions = {dimensions.begin(), dimensions.end()}};
        throw InputError({path.string()},
                         concat(name, " has the shape ", shape.shapeText(), ", but a two-time map must be square."));
    }
    if (dimensions[0] > maxFrames)
        throw InputError({path.string()},
                         concat(name, " has ", dimensions[0], " frames, but the limit is ", maxFrames, "."));
    return static_cast<int>(dimensions[0]);
}

} // namespace warpfit::xpcs

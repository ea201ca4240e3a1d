#include "core/analyses/xpcs/input/map_file.h"

#include "core/analyses/xpcs/input/hdf5_layouts.h"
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
    if (!file.hasMaps())
        return file;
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

MapFile mapsOfArray(const std::string& name, const ArrayView& array)
{
    const MapStack stack = MapStack::of(name, "the array", array.dimensions);
    MapFile file = stack.file(name, MapLayout::Array, array.type != SampleType::F32);
    file.open = [array, stack](int map) -> MapReader {
        const std::int64_t stride = stack.ringAxis == 2 ? stack.rings : 1;
        const std::int64_t first = stack.ringAxis == 2 ? map : map * square<std::int64_t>(stack.frames);
        return [=](IndexRange rows, IndexRange columns, double* out) {
            const std::int64_t together = stride == 1 ? columns.count : 1;
            for (std::int64_t row = rows.first; row < rows.end(); ++row) {
                for (std::int64_t column = columns.first; column < columns.end(); column += together, out += together)
                    array.read(first + (row * stack.frames + column) * stride, together, out);
            }
        };
    };
    return file;
}

} // namespace

std::string layoutName(MapLayout layout)
{
    constexpr std::array names{"aps_u", "aps_old", "npz", "npy", "array", "pychx", "nxxpcs"};
    return names.at(static_cast<std::size_t>(layout));
}

MapFile openMapFile(const Input& input, const std::filesystem::path& scratchFolder)
{
    const std::filesystem::path& path = input.path;
    if (input.array)
        return mapsOfArray(path, *input.array);
    if (isZipFile(path))
        return openNpzMaps(path, scratchFolder);
    const FileFormat format = sniffFormat(path);
    if (format == FileFormat::Npy)
        return wholeMaps(openNpyMaps(path));
    if (format == FileFormat::Hdf5)
        return wholeMaps(openHdf5Maps(path, scratchFolder));
    throw InputError({path.string()}, InputFile(path).size() == 0
                                          ? "the file is empty."
                                          : "two-time maps must be in an HDF5 file, a .npz or a .npy, and this is none "
                                            "of them. If it holds frames, set task to correlate.");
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
    return format == FileFormat::Hdf5 && holdsCorrelations(path);
}

bool isZipFile(const std::filesystem::path& path)
{
    return InputFile(path).head(4) == "PK\3\4";
}

MapStack MapStack::of(const std::filesystem::path& path, const std::string& name,
                      std::span<const std::uint64_t> dimensions, std::optional<std::size_t> usualRingAxis)
{
    constexpr std::uint64_t most = maxMapFrames;
    const auto refuse = [&](const auto&... cause) {
        const DatasetInfo shape{.dimensions = {dimensions.begin(), dimensions.end()}};
        throw InputError({path.string()}, concat(name, " has the shape ", shape.shapeText(), cause...));
    };
    const bool isStack = dimensions.size() == 3;
    if ((dimensions.size() != 2 && !isStack) || std::ranges::count(dimensions, 0) > 0 ||
        (dimensions[0] != dimensions[1] && (!isStack || dimensions[1] != dimensions[2])))
        refuse(", but a two-time map must be square.", isStack ? " If these are frames, set task to correlate." : "");
    if (dimensions[1] > most)
        throw InputError({path.string()},
                         concat(name, " has ", dimensions[1], " frames, but the limit is ", most, "."));
    MapStack stack{.frames = static_cast<int>(dimensions[1])};
    if (!isStack)
        return stack;
    if (dimensions[0] == dimensions[2] && !usualRingAxis)
        refuse(
            ", which does not tell whether its rings come first or last. Save each ring's map in a file of its own.");
    const std::size_t axis =
        dimensions[0] == dimensions[2] ? usualRingAxis.value_or(0) : (dimensions[0] == dimensions[1] ? 2 : 0);
    if (dimensions[axis] > most)
        refuse(", but the limit is ", most, " maps.");
    return {static_cast<int>(dimensions[axis]), stack.frames, axis};
}

MapFile MapStack::file(const std::filesystem::path& path, MapLayout layout, bool isDouble) const
{
    return {.path = path,
            .layout = layout,
            .frames = frames,
            .isDouble = isDouble,
            .bins = std::vector(rings, Bin{notANumber, 0}),
            .placing = Placing::Listed};
}

} // namespace warpfit::xpcs

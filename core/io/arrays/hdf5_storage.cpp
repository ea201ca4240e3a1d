#include "core/io/arrays/hdf5_storage.h"

#include "core/base/system.h"
#include "core/base/text.h"
#include "core/engine/performance.h"
#include "core/io/arrays/read_limits.h"
#include "core/io/arrays/stack_axes.h"
#include "core/io/files/hdf5_filters.h"
#include "core/io/files/hdf5_virtual.h"

#include <algorithm>

namespace warpfit::h5 {
namespace {

Storage ownStorage(hid_t dataset, hid_t creation)
{
    if (H5Pget_layout(creation) != H5D_CHUNKED)
        return {};
    const Handle type(H5Dget_type(dataset));
    Storage storage{.chunk = shapeOf(dataset), .chunkBytes = H5Tget_size(type)};
    checked(H5Pget_chunk(creation, static_cast<int>(storage.chunk.size()), storage.chunk.data()));
    for (const hsize_t side : storage.chunk) {
        if (side == 0)
            throw Error("its chunks are empty");
        storage.chunkBytes *= side;
    }
    for (int i = 0; i < H5Pget_nfilters(creation); ++i)
        storage.filters.push_back(checked(H5Pget_filter2(creation, i, nullptr, nullptr, nullptr, 0, nullptr, nullptr)));
    const auto changesSize = [](H5Z_filter_t one) { return one != H5Z_FILTER_SHUFFLE && one != H5Z_FILTER_FLETCHER32; };
    const H5T_class_t kind = H5Tget_class(type); // others may have another size in the file than in memory
    if ((kind == H5T_INTEGER || kind == H5T_FLOAT) && std::ranges::count_if(storage.filters, changesSize) == 1)
        storage.expectedBytes = storage.chunkBytes;
    return storage;
}

/// Halves the box at a border between chunks if it touches very many, for each of which HDF5 takes some kilobytes.
std::optional<std::pair<Box, Box>> halvesOf(const Box& box, const std::vector<hsize_t>& chunk)
{
    constexpr double maxChunks = 512;
    double chunks = 1;
    std::size_t axis = 0;
    hsize_t border = 0;
    for (std::size_t i = chunk.size(); i-- > 0;) {
        const hsize_t first = box.start[i] / chunk[i];
        const hsize_t end = (box.start[i] + box.count[i] - 1) / chunk[i] + 1;
        chunks *= static_cast<double>(end - first);
        if (end - first > 1) {
            axis = i;
            border = (first + end) / 2 * chunk[i];
        }
    }
    if (chunks <= maxChunks)
        return std::nullopt;
    std::pair halves{box, box};
    halves.first.count[axis] = border - box.start[axis];
    halves.second.count[axis] -= halves.first.count[axis];
    halves.second.start[axis] = border;
    return halves;
}

} // namespace

std::vector<hsize_t> Storage::onAllAxes(std::vector<hsize_t> values, hsize_t filler) const
{
    for (std::size_t i = spareAxes.size(); i-- > 0;)
        values.insert(values.begin() + static_cast<std::ptrdiff_t>(spareAxes[i]), filler);
    return values;
}

Storage storageOf(hid_t dataset)
{
    const Handle creation(H5Dget_create_plist(dataset));
    if (H5Pget_layout(creation) != H5D_VIRTUAL)
        return ownStorage(dataset, creation);
    std::size_t mappings = 0;
    checked(H5Pget_virtual_count(creation, &mappings));
    if (mappings == 0)
        return {};
    const Handle source = openSource(dataset, creation, 0);
    Storage storage = ownStorage(source, Handle(H5Dget_create_plist(source)));
    if (storage.chunk.size() != shapeOf(dataset).size())
        storage = {};
    storage.mappings = mappings;
    storage.expectedBytes = 0;
    return storage;
}

Storage storageOfStack(hid_t dataset)
{
    Storage storage = storageOf(dataset);
    storage.spareAxes = spareAxesOf(shapeOf(dataset));
    for (const std::size_t axis : storage.spareAxes) {
        if (!storage.chunk.empty())
            storage.chunk.erase(storage.chunk.begin() + static_cast<std::ptrdiff_t>(axis));
    }
    return storage;
}

Handle openDataset(hid_t file, const std::string& name, std::size_t cacheBytes)
{
    const Handle access(H5Pcreate(H5P_DATASET_ACCESS));
    checked(H5Pset_chunk_cache(access, cacheBytes > 1U << 20U ? 10007 : 521, cacheBytes, evictionWeight));
    return Handle(H5Dopen2(file, name.c_str(), access));
}

void requireRoomForChunk(const std::filesystem::path& path, const std::string& name, const Storage& storage)
{
    Performance{.hostBudgetBytes = ReadLimits::current().budgetBytes}.requireMemory(
        static_cast<double>(storage.unpackingBytes()), concat("unpacking one chunk of ", name), {path.string()});
}

void readBox(hid_t dataset, const Storage& storage, const Box& box, hid_t type, void* out)
{
    if (std::ranges::count(box.count, 0) > 0)
        return;
    const ExpectedChunkSize expected(storage.expectedBytes);
    const Handle inFile(H5Dget_space(dataset));
    const std::vector<hsize_t> size = storage.onAllAxes(box.count, 1);
    if (H5Sget_simple_extent_ndims(inFile) != std::ssize(size))
        throw Error("it has changed since it was opened");
    const Handle inMemory(H5Screate_simple(static_cast<int>(size.size()), size.data(), nullptr));
    const auto select = [&storage](hid_t space, const Box& part) {
        checked(H5Sselect_hyperslab(space, H5S_SELECT_SET, storage.onAllAxes(part.start, 0).data(), nullptr,
                                    storage.onAllAxes(part.count, 1).data(), nullptr));
    };
    for (std::vector waiting{box}; !waiting.empty();) {
        Box part = std::move(waiting.back());
        waiting.pop_back();
        if (const auto halves = halvesOf(part, storage.chunk)) {
            waiting.insert(waiting.end(), {halves->second, halves->first});
            continue;
        }
        select(inFile, part);
        std::ranges::transform(part.start, box.start, part.start.begin(), std::minus());
        select(inMemory, part);
        checked(H5Dread(dataset, type, inMemory, inFile, H5P_DEFAULT, out));
    }
    // HDF5 keeps a virtual dataset's sources open, and takes one for missing if no more files can be opened.
    if (storage.mappings > 0)
        static_cast<void>(InputFile(fileNameOf(dataset)));
}

} // namespace warpfit::h5

#include "core/analyses/xpcs/input/hdf5_maps.h"

#include "core/base/system.h"
#include "core/base/text.h"
#include "core/io/arrays/hdf5_storage.h"
#include "core/io/arrays/packing.h"
#include "core/io/arrays/strided.h"
#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

namespace warpfit::xpcs {
namespace {

/// A map is read in bands of rows or of columns, so this is what a cache must hold for no chunk to be unpacked twice.
std::size_t bandOfChunksBytes(const h5::Storage& storage, const MapStack& stack)
{
    if (!storage.isFiltered())
        return 0;
    const std::size_t shortest = std::min(storage.chunk.at(1), storage.chunk.at(stack.ringAxis == 0 ? 2 : 0));
    return storage.chunkBytes * ((stack.frames + shortest - 1) / shortest);
}

class StoredMap {
public:
    StoredMap(std::filesystem::path path, MapPlace map, const h5::Handle& file)
        : m_path(std::move(path)), m_map(std::move(map)), m_storage(h5::storageOf(h5::open(file, m_map.dataset.path))),
          m_dataset(h5::openDataset(file, m_map.dataset.path,
                                    std::max(bandOfChunksBytes(m_storage, m_map.stack), std::size_t{64} << 20U))),
          m_packing(h5::packingOf(m_dataset))
    {
    }

    void read(IndexRange rows, IndexRange columns, double* out) const
    {
        const std::int64_t top = m_map.isUpsideDown ? m_map.stack.frames - rows.end() : rows.first;
        h5::Box box{{static_cast<hsize_t>(top), static_cast<hsize_t>(columns.first)},
                    {static_cast<hsize_t>(rows.count), static_cast<hsize_t>(columns.count)}};
        if (const std::optional<std::size_t> axis = m_map.stack.ringAxis) {
            box.start.insert(box.start.begin() + static_cast<std::ptrdiff_t>(*axis), m_map.ring);
            box.count.insert(box.count.begin() + static_cast<std::ptrdiff_t>(*axis), 1);
        }
        h5::reading(m_path, m_map.dataset.path,
                    [&] { h5::readBox(m_dataset, m_storage, box, H5T_NATIVE_DOUBLE, out); });
        m_packing.apply({out, static_cast<std::size_t>(rows.count * columns.count)});
        for (std::int64_t row = 0; m_map.isUpsideDown && row < rows.count / 2; ++row)
            std::swap_ranges(out + row * columns.count, out + (row + 1) * columns.count,
                             out + (rows.count - 1 - row) * columns.count);
    }

private:
    std::filesystem::path m_path;
    MapPlace m_map;
    h5::Storage m_storage;
    h5::Handle m_dataset;
    h5::Packing m_packing;
};

/// Unpacks maps as they are first opened, one at a time, into one nameless file.
class UnpackedMaps : public std::enable_shared_from_this<UnpackedMaps> {
public:
    UnpackedMaps(const MapFile& file, std::filesystem::path scratchFolder)
        : m_open(file.open), m_side(file.frames), m_type(file.isDouble ? SampleType::F64 : SampleType::F32),
          m_scratchFolder(std::move(scratchFolder))
    {
    }

    MapReader open(int map)
    {
        const std::scoped_lock lock(m_mutex);
        if (!m_offsets.contains(map)) {
            const std::uint64_t offset = m_offsets.size() * m_side * rowBytes();
            unpack(map, offset);
            m_offsets[map] = offset;
        }
        return std::bind_front(&UnpackedMaps::read, shared_from_this(), m_offsets[map]);
    }

private:
    [[nodiscard]] std::size_t rowBytes() const { return m_side * sampleBytes(m_type); }

    void unpack(int map, std::uint64_t offset)
    {
        if (!m_file)
            m_file.emplace(m_scratchFolder);
        const MapReader reader = m_open(map);
        constexpr std::int64_t rowsAtOnce = 64;
        Numbers values;
        std::vector<std::byte> bytes;
        for (std::int64_t row = 0; row < m_side; row += rowsAtOnce) {
            const std::int64_t rows = std::min(rowsAtOnce, m_side - row);
            values.resize(rows * m_side);
            bytes.resize(rows * rowBytes());
            reader({row, rows}, {0, m_side}, values.data());
            convertSamples(std::as_bytes(std::span(values)), SampleType::F64, bytes, m_type);
            m_file->write(offset + row * rowBytes(), bytes);
        }
    }

    void read(std::uint64_t offset, IndexRange rows, IndexRange columns, double* out) const
    {
        const std::size_t size = sampleBytes(m_type);
        std::vector<std::byte> bytes(rows.count * columns.count * size);
        readRuns(std::bind_front(&ScratchFile::read, &*m_file), offset + rows.first * rowBytes() + columns.first * size,
                 columns.count * size, rowBytes(), bytes);
        ArrayView{bytes, m_type}.read(0, rows.count * columns.count, out);
    }

    std::function<MapReader(int map)> m_open;
    std::int64_t m_side;
    SampleType m_type;
    std::filesystem::path m_scratchFolder;
    std::mutex m_mutex;
    std::optional<ScratchFile> m_file;
    std::map<int, std::uint64_t> m_offsets;
};

h5::Storage checkedStorage(const Hdf5Fields& fields, const DatasetInfo& map, const DatasetInfo& first)
{
    if (map.dimensions != first.dimensions)
        fields.fail(concat(map.path, " is ", map.shapeText(), ", but ", first.path, " is ", first.shapeText(),
                           ". Maps must be square and equal."));
    if (!map.holdsNumbers())
        fields.fail(concat(map.path, " holds ", map.type, ", not numbers."));
    return h5::reading(fields.path(), map.path, [&] {
        const h5::Handle dataset = h5::open(fields.file(), map.path);
        // A writer may leave out the chunks below the diagonal, but not all of them.
        if (H5Dget_storage_size(dataset) == 0)
            h5::requireStored(dataset);
        return h5::storageOf(dataset);
    });
}

} // namespace

MapReader readerOf(const std::filesystem::path& path, const MapPlace& map)
{
    return h5::reading(path, map.dataset.path, [&] {
        return std::bind_front(&StoredMap::read, std::make_shared<StoredMap>(path, map, h5::openFile(path)));
    });
}

void attachMaps(MapFile& file, const Hdf5Fields& fields, const std::vector<MapPlace>& maps,
                const std::filesystem::path& scratchFolder)
{
    file.frames = maps.front().stack.frames;
    for (const MapPlace& map : maps) {
        const h5::Storage storage = checkedStorage(fields, map.dataset, maps.front().dataset);
        constexpr std::size_t largeChunkBytes = std::size_t{4} << 20U;
        if (const std::size_t bytes = bandOfChunksBytes(storage, map.stack);
            storage.chunkBytes > largeChunkBytes || bytes > 16 * largeChunkBytes)
            file.readerBytes = std::max(file.readerBytes, bytes);
        file.isDouble = file.isDouble || map.dataset.type != "float32";
    }
    file.open = [path = fields.path(), maps](int map) { return readerOf(path, maps.at(map)); };
    if (file.readerBytes > 0)
        file.openUnpacked = std::bind_front(&UnpackedMaps::open, std::make_shared<UnpackedMaps>(file, scratchFolder));
}

} // namespace warpfit::xpcs

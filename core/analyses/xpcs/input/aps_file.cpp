// The two HDF5 layouts of the Advanced Photon Source.

#include "core/analyses/xpcs/input/map_file.h"
#include "core/base/system.h"
#include "core/base/text.h"
#include "core/io/arrays/dataset_list.h"
#include "core/io/arrays/hdf5_storage.h"
#include "core/io/arrays/packing.h"
#include "core/io/arrays/strided.h"
#include "core/job/settings/settings.h"
#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>

namespace warpfit::xpcs {
namespace {

constexpr const char* newMaps = "/xpcs/twotime/correlation_map/c2_";
constexpr const char* oldMaps = "/exchange/C2T_all/g2_";

/// A map is read in bands of rows or of columns, so this is what a cache must hold for no chunk to be unpacked twice.
std::size_t bandOfChunksBytes(const h5::Storage& storage, std::size_t side)
{
    if (!storage.isFiltered())
        return 0;
    const std::size_t shortest = std::ranges::min(storage.chunk);
    return storage.chunkBytes * ((side + shortest - 1) / shortest);
}

class StoredMap {
public:
    StoredMap(std::filesystem::path path, std::string name, const h5::Handle& file, std::size_t side)
        : m_path(std::move(path)), m_name(std::move(name)), m_storage(h5::storageOf(h5::open(file, m_name))),
          m_dataset(
              h5::openDataset(file, m_name, std::max(bandOfChunksBytes(m_storage, side), std::size_t{64} << 20U))),
          m_packing(h5::packingOf(m_dataset))
    {
    }

    void read(IndexRange rows, IndexRange columns, double* out) const
    {
        const h5::Box box{{static_cast<hsize_t>(rows.first), static_cast<hsize_t>(columns.first)},
                          {static_cast<hsize_t>(rows.count), static_cast<hsize_t>(columns.count)}};
        h5::reading(m_path, m_name, [&] { h5::readBox(m_dataset, m_storage, box, H5T_NATIVE_DOUBLE, out); });
        m_packing.apply({out, static_cast<std::size_t>(rows.count * columns.count)});
    }

private:
    std::filesystem::path m_path;
    std::string m_name;
    h5::Storage m_storage;
    h5::Handle m_dataset;
    h5::Packing m_packing;
};

MapReader readerOf(const std::filesystem::path& path, const DatasetInfo& map)
{
    return h5::reading(path, map.path, [&] {
        return std::bind_front(&StoredMap::read,
                               std::make_shared<StoredMap>(path, map.path, h5::openFile(path), map.dimensions.front()));
    });
}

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

class ApsFile {
public:
    explicit ApsFile(std::filesystem::path path)
        : m_path(std::move(path)), m_file(h5::reading(m_path, "the HDF5 file", [this] { return h5::openFile(m_path); }))
    {
    }

    [[nodiscard]] MapFile maps(const std::filesystem::path& scratchFolder) const
    {
        const bool isNew = !under(newMaps).empty();
        const std::vector<DatasetInfo> maps = under(isNew ? newMaps : oldMaps);
        if (maps.empty()) {
            const bool isMultiTau = !under("/xpcs/multitau/").empty() || h5::exists(m_file, "/exchange/norm-0-g2");
            fail(concat(isMultiTau ? "it has only multi-tau results, and" : "its layout is unknown: it has",
                        " no two-time maps in /xpcs/twotime/correlation_map or /exchange/C2T_all."));
        }
        for (const DatasetInfo& map : maps) {
            if (!map.problem.empty())
                fail(map.problemText());
        }
        MapFile file{m_path, isNew ? MapLayout::ApsU : MapLayout::ApsOld,
                     sideOf(m_path, maps.front().path, maps.front().dimensions)};
        for (const DatasetInfo& map : maps) {
            const h5::Storage storage = checkMap(map, maps.front());
            constexpr std::size_t largeChunkBytes = std::size_t{4} << 20U;
            if (const std::size_t bytes = bandOfChunksBytes(storage, file.frames);
                storage.chunkBytes > largeChunkBytes || bytes > 16 * largeChunkBytes)
                file.readerBytes = std::max(file.readerBytes, bytes);
            file.isDouble = file.isDouble || map.type != "float32";
        }
        file.bins = isNew ? newBins(maps) : oldBins(maps);
        file.dt = isNew ? frameTime("/entry/instrument/detector_1/frame_time", "/xpcs/twotime/config/avg_frame",
                                    "/xpcs/twotime/config/stride_frame")
                        : frameTime("/measurement/instrument/detector/exposure_period", "/xpcs/avg_frames",
                                    "/xpcs/stride_frames");
        file.open = [path = m_path, maps](int map) { return readerOf(path, maps.at(map)); };
        if (file.readerBytes > 0)
            file.openUnpacked =
                std::bind_front(&UnpackedMaps::open, std::make_shared<UnpackedMaps>(file, scratchFolder));
        return file;
    }

private:
    [[noreturn]] void fail(const std::string& cause) const { throw InputError({m_path.string()}, cause); }

    /// The datasets under `prefix`, in the order of their names.
    [[nodiscard]] std::vector<DatasetInfo> under(std::string_view prefix) const
    {
        const std::string group(prefix.substr(0, prefix.rfind('/')));
        std::vector<DatasetInfo> found = h5::reading(m_path, group, [&] { return h5::datasetsUnder(m_file, group); });
        std::erase_if(found, [prefix](const DatasetInfo& one) { return !one.path.starts_with(prefix); });
        std::ranges::sort(found, inNaturalOrder, &DatasetInfo::path);
        return found;
    }

    [[nodiscard]] h5::Storage checkMap(const DatasetInfo& map, const DatasetInfo& first) const
    {
        if (map.dimensions != first.dimensions)
            fail(concat(map.path, " is ", map.shapeText(), ", but ", first.path, " is ", first.shapeText(),
                        ". Maps must be square and equal."));
        if (!map.holdsCurves())
            fail(concat(map.path, " holds ", map.type, ", not numbers."));
        return h5::reading(m_path, map.path, [&] {
            const h5::Handle dataset = h5::open(m_file, map.path);
            // A writer may leave out the chunks below the diagonal, but not all of them.
            if (H5Dget_storage_size(dataset) == 0)
                h5::requireStored(dataset);
            return h5::storageOf(dataset);
        });
    }

    /// The dataset's values, or an empty list if there is no such dataset.
    [[nodiscard]] Numbers numbers(const std::string& name) const
    {
        return h5::reading(m_path, name, [&] {
            return h5::exists(m_file, name) ? h5::readArray<double>(h5::open(m_file, name), H5T_NATIVE_DOUBLE)
                                            : Numbers();
        });
    }

    [[nodiscard]] Numbers required(const std::string& name, const char* purpose) const
    {
        Numbers values = numbers(name);
        if (values.empty())
            fail(concat(name, " is missing. It gives ", purpose, "."));
        return values;
    }

    /// Converts a bin number as the file writes it to an index from 0.
    [[nodiscard]] std::size_t binNumber(double written, std::size_t count, const DatasetInfo& map) const
    {
        if (written < 1 || written > static_cast<double>(count) || written != std::floor(written))
            fail(concat(map.path, " belongs to bin ", written, ", but the lists of q and phi have bins 1 to ", count,
                        "."));
        return static_cast<std::size_t>(written) - 1;
    }

    [[nodiscard]] std::vector<Bin> newBins(const std::vector<DatasetInfo>& maps) const
    {
        const Numbers listed = required("/xpcs/twotime/processed_bins", "the bin of each map");
        const Numbers qs = required("/xpcs/qmap/dynamic_v_list_dim0", "the bins' q");
        const Numbers phis = required("/xpcs/qmap/dynamic_v_list_dim1", "the bins' phi");
        if (listed.size() != maps.size()) {
            fail(concat("/xpcs/twotime/processed_bins lists ", counted(std::ssize(listed), "bin"), ", but there are ",
                        maps.size(), " maps. Some are missing, so none can be given its q and phi."));
        }
        std::vector<Bin> bins;
        for (const DatasetInfo& map : maps) {
            const std::size_t bin = binNumber(listed[bins.size()], qs.size() * phis.size(), map);
            bins.push_back({qs[bin / phis.size()], phis[bin % phis.size()]});
        }
        return bins;
    }

    [[nodiscard]] std::vector<Bin> oldBins(const std::vector<DatasetInfo>& maps) const
    {
        const Numbers listed = numbers("/xpcs/qphi_bin_to_process");
        const Numbers qs = required("/xpcs/dqlist", "the bins' q");
        const Numbers phis = required("/xpcs/dphilist", "the bins' phi");
        if (qs.size() != phis.size())
            fail(concat("/xpcs/dqlist has ", qs.size(), " bins, but /xpcs/dphilist has ", phis.size(), "."));
        std::vector<Bin> bins;
        for (const DatasetInfo& map : maps) {
            const double named = parseNumber(map.path.substr(std::string_view(oldMaps).size())).value_or(0);
            const std::size_t bin =
                binNumber(listed.size() == maps.size() ? listed[bins.size()] : named, qs.size(), map);
            bins.push_back({qs[bin], phis[bin]});
        }
        return bins;
    }

    [[nodiscard]] std::optional<double> frameTime(const char* period, const char* averaged, const char* stride) const
    {
        double time = 1;
        for (const char* name : {period, averaged, stride}) {
            const Numbers values = numbers(name);
            time *= values.empty() ? (name == period ? 0 : 1) : values.front();
        }
        return time > 0 && std::isfinite(time) ? std::optional(time) : std::nullopt;
    }

    std::filesystem::path m_path;
    h5::Handle m_file;
};

} // namespace

MapFile openApsFile(const std::filesystem::path& path, const std::filesystem::path& scratchFolder)
{
    return ApsFile(path).maps(scratchFolder);
}

} // namespace warpfit::xpcs

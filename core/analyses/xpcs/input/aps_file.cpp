// The two HDF5 layouts of the Advanced Photon Source.

#include "core/analyses/xpcs/input/map_file.h"
#include "core/base/text.h"
#include "core/io/files/hdf5.h"
#include "core/io/images/hdf5_images.h"
#include "core/job/settings/settings.h"
#include <algorithm>
#include <cmath>

namespace warpfit::xpcs {
namespace {

constexpr const char* newMaps = "/xpcs/twotime/correlation_map/c2_";
constexpr const char* oldMaps = "/exchange/C2T_all/g2_";

MapReader readerOf(const std::filesystem::path& path, const std::string& name)
{
    const auto dataset =
        h5::reading(path, name, [&] { return std::make_shared<h5::Handle>(h5::open(h5::openFile(path), name)); });
    return [path, name, dataset](IndexRange rows, IndexRange columns, double* out) {
        h5::reading(path, name, [&] {
            const std::array start{static_cast<hsize_t>(rows.first), static_cast<hsize_t>(columns.first)};
            const std::array count{static_cast<hsize_t>(rows.count), static_cast<hsize_t>(columns.count)};
            const h5::Handle inFile(H5Dget_space(*dataset));
            h5::checked(H5Sselect_hyperslab(inFile, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr));
            h5::checked(H5Dread(*dataset, H5T_NATIVE_DOUBLE, h5::Handle(H5Screate_simple(2, count.data(), nullptr)),
                                inFile, H5P_DEFAULT, out));
        });
    };
}

class ApsFile {
public:
    explicit ApsFile(std::filesystem::path path)
        : m_path(std::move(path)), m_datasets(listDatasets(m_path)),
          m_file(h5::reading(m_path, "the file", [this] { return h5::openFile(m_path); }))
    {
    }

    [[nodiscard]] MapFile maps() const
    {
        const bool isNew = !under(newMaps).empty();
        const std::vector<DatasetInfo> maps = under(isNew ? newMaps : oldMaps);
        if (maps.empty()) {
            const bool isMultiTau = !under("/xpcs/multitau/").empty() || !under("/exchange/norm-0-g2").empty();
            fail(concat(isMultiTau ? "it has only multi-tau results, and" : "its layout is unknown: it has",
                        " no two-time maps in /xpcs/twotime/correlation_map or /exchange/C2T_all."));
        }
        MapFile file{m_path, isNew ? MapLayout::ApsU : MapLayout::ApsOld,
                     sideOf(m_path, maps.front().path, maps.front().dimensions)};
        for (const DatasetInfo& map : maps) {
            checkMap(map, maps.front());
            file.isDouble = file.isDouble || map.type != "float32";
        }
        file.bins = isNew ? newBins(maps) : oldBins(maps);
        file.dt = isNew ? frameTime("/entry/instrument/detector_1/frame_time", "/xpcs/twotime/config/avg_frame",
                                    "/xpcs/twotime/config/stride_frame")
                        : frameTime("/measurement/instrument/detector/exposure_period", "/xpcs/avg_frames",
                                    "/xpcs/stride_frames");
        file.open = [path = m_path, maps](int map) { return readerOf(path, maps.at(map).path); };
        return file;
    }

private:
    [[noreturn]] void fail(const std::string& cause) const { throw InputError({m_path.string()}, cause); }

    /// The datasets under `prefix`, in the order of their names.
    [[nodiscard]] std::vector<DatasetInfo> under(std::string_view prefix) const
    {
        std::vector<DatasetInfo> found;
        std::ranges::copy_if(m_datasets, std::back_inserter(found),
                             [prefix](const DatasetInfo& one) { return one.path.starts_with(prefix); });
        std::ranges::sort(found, inNaturalOrder, &DatasetInfo::path);
        return found;
    }

    void checkMap(const DatasetInfo& map, const DatasetInfo& first) const
    {
        if (map.dimensions != first.dimensions)
            fail(concat(map.path, " is ", map.shapeText(), ", but ", first.path, " is ", first.shapeText(),
                        ". Maps must be square and equal."));
        if (!map.holdsCurves())
            fail(concat(map.path, " holds ", map.type, ", not numbers."));
        h5::reading(m_path, map.path, [&] {
            // A writer may leave out the chunks below the diagonal, but not all of them.
            if (const h5::Handle dataset = h5::open(m_file, map.path); H5Dget_storage_size(dataset) == 0)
                h5::requireStored(dataset);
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
    std::vector<DatasetInfo> m_datasets;
    h5::Handle m_file;
};

} // namespace

MapFile openApsFile(const std::filesystem::path& path)
{
    return ApsFile(path).maps();
}

} // namespace warpfit::xpcs

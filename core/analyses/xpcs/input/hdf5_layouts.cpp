#include "core/analyses/xpcs/input/hdf5_layouts.h"

#include "core/analyses/xpcs/input/hdf5_maps.h"
#include "core/analyses/xpcs/input/partition.h"
#include "core/base/text.h"
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace warpfit::xpcs {
namespace {

/// Where one of the APS's layouts keeps things.
struct ApsPaths {
    MapLayout layout;
    const char* maps; ///< the start of each one's path
    const char* lags;
    const char* g2;
    const char* errors;
    const char* period;
};

constexpr std::array apsLayouts{ApsPaths{MapLayout::ApsU, "/xpcs/twotime/correlation_map/c2_",
                                         "/xpcs/multitau/delay_list", "/xpcs/multitau/normalized_g2",
                                         "/xpcs/multitau/normalized_g2_err", "/entry/instrument/detector_1/frame_time"},
                                ApsPaths{MapLayout::ApsOld, "/exchange/C2T_all/g2_", "/exchange/tau",
                                         "/exchange/norm-0-g2", "/exchange/norm-0-stderr",
                                         "/measurement/instrument/detector/exposure_period"}};

class ApsFile {
public:
    ApsFile(const Hdf5Fields& fields, const ApsPaths& paths)
        : m_fields(fields), m_paths(paths),
          m_isNew(paths.layout == MapLayout::ApsU), m_file{fields.path(), paths.layout}
    {
    }

    [[nodiscard]] MapFile maps(const std::vector<DatasetInfo>& datasets, const std::filesystem::path& scratchFolder) &&
    {
        std::vector<MapPlace> maps;
        for (const DatasetInfo& map : datasets) {
            if (!map.problem.empty())
                m_fields.fail(map.problemText());
            if (map.dimensions.size() != 2)
                m_fields.fail(
                    concat(map.path, " has the shape ", map.shapeText(), ", but a two-time map must be square."));
            maps.push_back(
                {map, maps.empty() ? MapStack::of(m_fields.path(), map.path, map.dimensions) : maps.front().stack});
        }
        attachMaps(m_file, m_fields, maps, scratchFolder);
        const Numbers listed = m_isNew ? m_fields.required("/xpcs/twotime/processed_bins", "the bin of each map")
                                       : m_fields.numbers("/xpcs/qphi_bin_to_process");
        readBins();
        if (m_isNew && listed.size() != maps.size()) {
            m_fields.fail(concat("/xpcs/twotime/processed_bins lists ", counted(std::ssize(listed), "bin"),
                                 ", but there are ", maps.size(),
                                 " maps. Some are missing, so none can be given its q and phi."));
        }
        const std::vector<Bin> all = std::exchange(m_file.bins, {});
        for (const DatasetInfo& map : datasets) {
            const double bin = listed.size() == maps.size()
                                   ? listed[m_file.bins.size()]
                                   : parseNumber(map.path.substr(std::string_view(m_paths.maps).size())).value_or(0);
            if (bin < 1 || bin > static_cast<double>(all.size()) || bin != std::floor(bin))
                m_fields.fail(
                    concat(map.path, " belongs to bin ", bin, ", but the q-map has bins 1 to ", all.size(), "."));
            m_file.bins.push_back(all[static_cast<std::size_t>(bin) - 1]);
        }
        readFrameTime("twotime");
        if (const Numbers before = m_fields.numbers(framesBeforePath); !before.empty()) {
            if (std::isnan(before.front()) || before.front() < 0 || before.front() > 1e9)
                m_fields.fail(concat(framesBeforePath, " is ", before.front(), ", but must be a number of frames."));
            m_file.framesBefore = static_cast<int>(before.front());
        }
        return std::move(m_file);
    }

    [[nodiscard]] MapFile multiTau() &&
    {
        MultiTau result{m_fields.required(m_paths.lags, "the lags")};
        const bool areLags =
            std::ranges::all_of(result.lags, [](double lag) { return lag >= 0 && std::isfinite(lag); });
        if (!areLags || std::ranges::adjacent_find(result.lags, std::greater_equal()) != result.lags.end())
            m_fields.fail(concat(m_paths.lags, " must be lags that rise."));
        readBins();
        result.g2 = byBin(m_paths.g2, "g2", result.lags.size());
        result.errors = byBin(m_paths.errors, "the errors of g2", result.lags.size());
        m_file.multiTau = std::move(result);
        readFrameTime("multitau");
        return std::move(m_file);
    }

private:
    /// Reads all the bins of the q-map.
    void readBins()
    {
        if (m_isNew) {
            const Partition partition = Partition::read(m_fields, "/xpcs/qmap");
            std::vector<int> all(partition.cells.size());
            std::iota(all.begin(), all.end(), 0);
            partition.place(m_file, all);
            return;
        }
        const Numbers qs = m_fields.required("/xpcs/dqlist", "the bins' q");
        const Numbers phis = m_fields.required("/xpcs/dphilist", "the bins' phi");
        if (qs.size() != phis.size())
            m_fields.fail(concat("/xpcs/dqlist has ", qs.size(), " bins, but /xpcs/dphilist has ", phis.size(), "."));
        for (std::size_t bin = 0; bin < qs.size(); ++bin)
            m_file.bins.push_back({qs[bin], phis[bin]});
    }

    [[nodiscard]] std::vector<Numbers> byBin(const char* name, const char* purpose, std::size_t lags) const
    {
        const Numbers values = m_fields.required(name, purpose);
        const std::vector<hsize_t> shape = m_fields.shape(name);
        const std::size_t bins = m_file.bins.size();
        if (values.size() != lags * bins || shape.empty() || (shape.front() != lags && bins > 1)) {
            m_fields.fail(concat(name, " has the shape ",
                                 DatasetInfo{.dimensions = {shape.begin(), shape.end()}}.shapeText(),
                                 ", but must be lags × bins, which is ", lags, " × ", bins, "."));
        }
        std::vector<Numbers> columns(bins, Numbers(lags));
        for (std::size_t i = 0; i < values.size(); ++i)
            columns[i % bins][i / bins] = values[i];
        return columns;
    }

    void readFrameTime(const char* group)
    {
        const Numbers period = m_fields.numbers(m_paths.period);
        double time = period.empty() ? 0 : period.front();
        for (const char* factor : {"avg_frame", "stride_frame"}) {
            const Numbers values =
                m_fields.numbers(m_isNew ? concat("/xpcs/", group, "/config/", factor) : concat("/xpcs/", factor, "s"));
            time *= values.empty() ? 1 : values.front();
        }
        m_file.dt = time > 0 && std::isfinite(time) ? std::optional(time) : std::nullopt;
    }

    const Hdf5Fields& m_fields;
    const ApsPaths& m_paths;
    bool m_isNew;
    MapFile m_file;
};

/// The arrays of maps that pyCHX or an NXxpcs writer made.
std::vector<DatasetInfo> stacksIn(const Hdf5Fields& fields)
{
    std::vector<DatasetInfo> found = fields.under("/");
    std::erase_if(found, [](const DatasetInfo& one) {
        return one.path != "/g12b" && !one.path.ends_with("/twotime/two_time_corr_func");
    });
    return found;
}

/// NXxpcs may put the origin of time at the lower left. Some writers say so of the picture and not of the array, which
/// is then still symmetric.
bool isUpsideDown(const Hdf5Fields& fields, const MapPlace& map)
{
    const std::string& name = map.dataset.path;
    const std::string origin = h5::reading(fields.path(), name, [&] {
        return h5::readTextAttribute(h5::open(fields.file(), name), "time_origin_location");
    });
    if (origin != "lower_left")
        return false;
    const int frames = map.stack.frames;
    const MapReader read = readerOf(fields.path(), map);
    Numbers row(frames);
    Numbers column(frames);
    read({frames / 3, 1}, {0, frames}, row.data());
    read({0, frames}, {frames / 3, 1}, column.data());
    return !std::ranges::equal(row, column, [](double a, double b) { return !(std::abs(a - b) > 1e-5 * std::abs(a)); });
}

MapFile openStack(const Hdf5Fields& fields, const DatasetInfo& dataset, const std::filesystem::path& scratchFolder)
{
    if (!dataset.problem.empty())
        fields.fail(dataset.problemText());
    const bool isPyChx = dataset.path == "/g12b";
    MapPlace place{dataset, MapStack::of(fields.path(), dataset.path, dataset.dimensions,
                                         isPyChx ? std::optional<std::size_t>(2) : std::nullopt)};
    place.isUpsideDown = isUpsideDown(fields, place);
    std::vector<MapPlace> maps;
    maps.reserve(place.stack.rings);
    for (; place.ring < place.stack.rings; ++place.ring)
        maps.push_back(place);
    MapFile file = place.stack.file(fields.path(), isPyChx ? MapLayout::PyChx : MapLayout::Nexus, false);
    attachMaps(file, fields, maps, scratchFolder);
    return file;
}

} // namespace

MapFile openHdf5Maps(const std::filesystem::path& path, const std::filesystem::path& scratchFolder)
{
    const Hdf5Fields fields(path);
    for (const ApsPaths& paths : apsLayouts) {
        if (const std::vector<DatasetInfo> maps = fields.under(paths.maps); !maps.empty())
            return ApsFile(fields, paths).maps(maps, scratchFolder);
    }
    for (const ApsPaths& paths : apsLayouts) {
        if (fields.has(paths.g2))
            return ApsFile(fields, paths).multiTau();
    }
    const std::vector<DatasetInfo> stacks = stacksIn(fields);
    if (stacks.size() > 1)
        fields.fail(
            concat("it has several sets of maps, ", alternativeDatasets(stacks), ". Save each in a file of its own."));
    if (stacks.empty())
        fields.fail("its layout is unknown: it has no two-time maps and no multi-tau result in the places that APS, "
                    "pyCHX and NXxpcs use. If it holds frames, set task to correlate.");
    return openStack(fields, stacks.front(), scratchFolder);
}

bool holdsCorrelations(const std::filesystem::path& path)
{
    const Hdf5Fields fields(path);
    return !fields.under("/xpcs/").empty() || fields.has("/exchange/C2T_all") || fields.has(apsLayouts.back().g2) ||
           !stacksIn(fields).empty();
}

} // namespace warpfit::xpcs

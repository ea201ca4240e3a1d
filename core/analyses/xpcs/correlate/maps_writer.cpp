#include "core/analyses/xpcs/correlate/maps_writer.h"

#include "core/analyses/xpcs/input/hdf5_layouts.h"
#include "core/base/text.h"
#include "core/engine/progress.h"

#include <algorithm>

namespace warpfit::xpcs {
namespace {

/// The values are stored as `type`.
void writeNumbers(hid_t root, const std::string& name, hid_t type, const std::vector<hsize_t>& shape,
                  const Numbers& values)
{
    h5::checked(H5Dwrite(createDataset(root, name, type, shape), H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                         values.data()));
}

/// Only the chunks on and above the diagonal are written. The rest read as zeros.
void writeMap(hid_t root, const std::string& name, const MapReader& read, int frames, int filter,
              const std::stop_token& stop)
{
    const auto side = static_cast<hsize_t>(frames);
    const hsize_t band = std::min<hsize_t>(side, 128);
    const h5::Handle creation(H5Pcreate(H5P_DATASET_CREATE));
    h5::checked(H5Pset_chunk(creation, 2, std::array{band, band}.data()));
    if (const unsigned level = 1; filter != 0)
        h5::checked(H5Pset_filter(creation, filter, H5Z_FLAG_OPTIONAL, 1, &level));
    const h5::Handle dataset = createDataset(root, name, H5T_NATIVE_FLOAT, {side, side}, creation);
    const h5::Handle inFile(H5Dget_space(dataset));
    Numbers values(band * side);
    std::vector<float> rounded;
    for (hsize_t first = 0; first < side; first += band) {
        throwIfStopped(stop);
        const std::array count{std::min(band, side - first), side - first};
        const auto range = [first](hsize_t length) {
            return IndexRange{static_cast<std::int64_t>(first), static_cast<std::int64_t>(length)};
        };
        read(range(count[0]), range(count[1]), values.data());
        rounded.assign(values.data(), values.data() + count[0] * count[1]);
        h5::checked(H5Sselect_hyperslab(inFile, H5S_SELECT_SET, std::array{first, first}.data(), nullptr, count.data(),
                                        nullptr));
        h5::checked(H5Dwrite(dataset, H5T_NATIVE_FLOAT, h5::Handle(H5Screate_simple(2, count.data(), nullptr)), inFile,
                             H5P_DEFAULT, rounded.data()));
    }
}

void writeSteps(hid_t root, const char* group)
{
    for (const char* factor : {"avg_frame", "stride_frame"})
        writeNumbers(root, concat("/xpcs/", group, "/config/", factor), H5T_NATIVE_INT64, {}, {1});
}

/// A bin that has no pixels gets zeros.
void writeMultiTau(hid_t root, const MultiTau& found, const std::vector<int>& bins, std::size_t allBins)
{
    const std::size_t lags = found.lags.size();
    writeNumbers(root, "/xpcs/multitau/delay_list", H5T_NATIVE_INT64, {lags}, found.lags);
    for (const auto& [name, byBin] : {std::pair("normalized_g2", &found.g2), {"normalized_g2_err", &found.errors}}) {
        Numbers values(lags * allBins);
        for (std::size_t i = 0; i < lags * bins.size(); ++i)
            values[i % lags * allBins + bins[i / lags]] = (*byBin)[i / lags][i % lags];
        writeNumbers(root, concat("/xpcs/multitau/", name), H5T_NATIVE_FLOAT, {lags, allBins}, values);
    }
    writeSteps(root, "multitau");
}

} // namespace

h5::Handle createDataset(hid_t root, const std::string& name, hid_t type, const std::vector<hsize_t>& shape,
                         hid_t creation)
{
    const h5::Handle links(H5Pcreate(H5P_LINK_CREATE));
    h5::checked(H5Pset_create_intermediate_group(links, 1));
    const h5::Handle space(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
    return h5::Handle(H5Dcreate2(root, name.c_str(), type, space, links, creation, H5P_DEFAULT));
}

void writePartition(hid_t root, const std::string& group, const Partition& partition)
{
    const auto& [firstAxis, secondAxis, cells, axisNames] = partition;
    writeNumbers(root, group + "/dynamic_v_list_dim0", H5T_NATIVE_DOUBLE, {firstAxis.size()}, firstAxis);
    writeNumbers(root, group + "/dynamic_v_list_dim1", H5T_NATIVE_DOUBLE, {secondAxis.size()}, secondAxis);
    writeNumbers(root, group + "/dynamic_index_mapping", H5T_NATIVE_UINT32, {cells.size()}, cells);
    writeNumbers(root, group + "/dynamic_num_pts", H5T_NATIVE_INT64, {2},
                 {static_cast<double>(firstAxis.size()), static_cast<double>(secondAxis.size())});
    std::vector<const char*> names(axisNames.size());
    std::ranges::transform(axisNames, names.begin(), &std::string::c_str);
    h5::writeArray(root, group + "/map_names", h5::textType(), {names.size()}, static_cast<const void*>(names.data()));
}

void writeQMap(hid_t root, const std::string& group, const QMap& qmap)
{
    writePartition(root, group, qmap.partition);
    const std::vector<hsize_t> shape{static_cast<hsize_t>(qmap.height), static_cast<hsize_t>(qmap.width)};
    h5::writeArray(root, group + "/dynamic_roi_map", H5T_NATIVE_UINT32, shape, qmap.dynamicBins.data());
    h5::writeArray(root, group + "/static_roi_map", H5T_NATIVE_UINT32, shape, qmap.staticBins.data());
}

void writeTwoTime(hid_t root, const MapFile& maps, const std::vector<int>& bins, int filter,
                  const std::stop_token& stop)
{
    writeNumbers(root, "/entry/instrument/detector_1/frame_time", H5T_NATIVE_DOUBLE, {}, {maps.dt.value_or(0)});
    if (!maps.hasMaps())
        return;
    if (maps.framesBefore > 0)
        writeNumbers(root, framesBeforePath, H5T_NATIVE_INT64, {}, {static_cast<double>(maps.framesBefore)});
    Numbers numbers;
    for (int map = 0; map < std::ssize(bins); ++map) {
        const std::string number = concat(map + 1);
        const std::string zeros(std::max<std::size_t>(number.size(), 5) - number.size(), '0');
        writeMap(root, concat("/xpcs/twotime/correlation_map/c2_", zeros, number), maps.open(map), maps.frames, filter,
                 stop);
        numbers.push_back(bins[map] + 1);
    }
    writeNumbers(root, "/xpcs/twotime/processed_bins", H5T_NATIVE_INT, {numbers.size()}, numbers);
    writeSteps(root, "twotime");
}

void writeMapsFile(PendingFile& file, const MapFile& maps, const QMap& qmap, const MultiTau& multiTau,
                   const std::stop_token& stop)
{
    const std::vector<int> bins = qmap.filledBins();
    h5::writeFile(file, [&](hid_t root) {
        writeTwoTime(root, maps, bins, 0, stop);
        if (!multiTau.lags.empty())
            writeMultiTau(root, multiTau, bins, qmap.partition.cells.size());
        writeQMap(root, "/xpcs/qmap", qmap);
    });
}

} // namespace warpfit::xpcs

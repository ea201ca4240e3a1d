#include "core/analyses/xpcs/simulator.h"

#include "core/base/text.h"
#include "core/io/files/hdf5.h"
#include "core/solvers/random_stream.h"
#include <algorithm>

// Simulates two-time maps. Each point above the diagonal is the model of kernel/model.h (He et al. 2024) plus
// independent normal noise, and the rest of the map is 0. Real maps have correlated noise, which this does not imitate.
// A row's noise depends only on the seed, the map and the row, so any rectangle can be computed on demand.
//
// `ring` uses the homodyne form of the shear factor. Its q, gap and dt, and the default parameters, are example values.

namespace warpfit::xpcs {
namespace {

h5::Handle createDataset(hid_t root, const std::string& name, hid_t type, const std::vector<hsize_t>& shape,
                         hid_t creation = H5P_DEFAULT)
{
    const h5::Handle links(H5Pcreate(H5P_LINK_CREATE));
    h5::checked(H5Pset_create_intermediate_group(links, 1));
    const h5::Handle space(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
    return h5::Handle(H5Dcreate2(root, name.c_str(), type, space, links, creation, H5P_DEFAULT));
}

void writeList(hid_t root, const char* name, hid_t type, const Numbers& values)
{
    h5::checked(H5Dwrite(createDataset(root, name, type, {values.size()}), H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL,
                         H5P_DEFAULT, values.data()));
}

} // namespace

SimulatedMaps SimulatedMaps::ring(int maps, int frames, double degrees)
{
    SimulatedMaps simulated{{.isFlow = true, .isHomodyneForm = true, .gap = 2e6, .dt = 0.1, .frames = frames}};
    for (int map = 0; map < maps; ++map)
        simulated.experiment.bins.push_back({0.0054, -165 + degrees * map});
    return simulated;
}

MapFile SimulatedMaps::file() const
{
    const auto open = [own = *this](int map) -> MapReader {
        const MapModel model(own.experiment, own.truth, map, own.scalings[map % own.scalings.size()]);
        return [own, model, map](IndexRange rows, IndexRange columns, double* out) {
            const int frames = own.experiment.frames;
            Numbers values(frames);
            Numbers normals(frames + 1);
            for (auto row = static_cast<int>(rows.first); row < rows.end(); ++row) {
                std::fill_n(values.begin(), row + 1, 0);
                model.fillRow(row, values.data());
                RandomStream(own.seed, map, row).fillNormal(&normals[row], frames - row);
                for (int j = row + 1; j < frames; ++j)
                    values[j] += own.noise * normals[j];
                out = std::copy_n(&values[columns.first], columns.count, out);
            }
        };
    };
    return {"simulated", MapLayout::ApsU, experiment.frames, false, experiment.bins, experiment.dt, open};
}

void writeApsFile(const std::filesystem::path& path, const MapFile& maps, int filter)
{
    PendingFile file(path);
    h5::writeFile(file, [&](hid_t root) {
        const auto side = static_cast<hsize_t>(maps.frames);
        const h5::Handle creation(H5Pcreate(H5P_DATASET_CREATE));
        if (const unsigned level = 1; filter != 0) {
            const std::array chunk{std::min<hsize_t>(side, 128), std::min<hsize_t>(side, 128)};
            h5::checked(H5Pset_chunk(creation, 2, chunk.data()));
            h5::checked(H5Pset_filter(creation, filter, H5Z_FLAG_OPTIONAL, 1, &level));
        }
        Numbers phis;
        Numbers bins;
        Numbers values(side * side);
        for (int map = 0; map < std::ssize(maps.bins); ++map) {
            phis.push_back(maps.bins[map].phi);
            bins.push_back(map + 1);
            maps.open(map)({0, maps.frames}, {0, maps.frames}, values.data());
            const std::string name = concat("/xpcs/twotime/correlation_map/c2_", concat(100'001 + map).substr(1));
            h5::checked(H5Dwrite(createDataset(root, name, H5T_NATIVE_FLOAT, {side, side}, creation), H5T_NATIVE_DOUBLE,
                                 H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
        }
        writeList(root, "/xpcs/twotime/processed_bins", H5T_NATIVE_INT, bins);
        writeList(root, "/xpcs/qmap/dynamic_v_list_dim0", H5T_NATIVE_DOUBLE, {maps.bins.front().q});
        writeList(root, "/xpcs/qmap/dynamic_v_list_dim1", H5T_NATIVE_DOUBLE, phis);
        writeList(root, "/entry/instrument/detector_1/frame_time", H5T_NATIVE_DOUBLE, {maps.dt.value_or(0)});
    });
    file.publish();
}

} // namespace warpfit::xpcs

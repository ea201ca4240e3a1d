#include "core/analyses/xpcs/simulation/simulator.h"

#include "core/analyses/xpcs/correlate/maps_writer.h"
#include "core/solvers/random_stream.h"
#include <algorithm>
#include <numeric>

// Simulates two-time maps. Each point above the diagonal is the model of kernel/model.h (He et al. 2024) plus
// independent normal noise, and the rest of the map is 0. Real maps have correlated noise, which this does not imitate;
// speckle.cpp does.
// A row's noise depends only on the seed, the map and the row, so any rectangle can be computed on demand.
//
// `ring` uses the homodyne form of the shear factor. Its q, gap and dt, and the default parameters, are example values.

namespace warpfit::xpcs {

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
        std::vector<int> bins(maps.bins.size());
        std::iota(bins.begin(), bins.end(), 0);
        writeTwoTime(root, maps, bins, filter);
        writePartition(root, "/xpcs/qmap", Partition::of(maps.bins));
    });
    file.publish();
}

} // namespace warpfit::xpcs

#include "core/analyses/xpcs/output/findings.h"

#include "core/engine/pipeline.h"

#include <algorithm>

namespace warpfit::xpcs {

void addPictures(Findings& findings, const MapStore& store, const RunContext& context,
                 const std::function<RowFiller(int map)>& rowsOfFit)
{
    context.progress().announce("Drawing");
    const Experiment& experiment = store.experiment();
    const std::uint64_t maps = experiment.bins.size();
    const MapPicture& first = store.surveys().front().picture;
    const auto side = static_cast<std::uint64_t>(first.side());
    const auto sized = [&](const char* name, std::uint64_t rows, std::uint64_t columns, bool isWanted) {
        return isWanted
                   ? (findings.arrays[name] = {{maps, rows, columns}, Numbers(maps * rows * columns)}).values.data()
                   : nullptr;
    };
    const bool hasFit = rowsOfFit != nullptr;
    double* data = sized("maps/data", side, side, true);
    double* fitted = sized("maps/fit", side, side, hasFit);
    double* residuals = sized("maps/residual", side, side, hasFit);
    double* dataCuts = sized("cuts/data", cutCount, experiment.frames, true);
    double* fittedCuts = sized("cuts/fit", cutCount, experiment.frames, hasFit);
    parallelFor(static_cast<std::int64_t>(maps), context.performance().threads, [&](std::int64_t map) {
        throwIfStopped(context.stopToken());
        const MapPicture& seen = store.surveys()[map].picture;
        std::ranges::copy(seen.cells, data + map * side * side);
        std::ranges::copy(seen.cuts, dataCuts + map * seen.cuts.size());
        if (!hasFit)
            return;
        const MapPicture model = pictureLike(seen, rowsOfFit(static_cast<int>(map)));
        std::ranges::copy(model.cells, fitted + map * side * side);
        std::ranges::transform(seen.cells, model.cells, residuals + map * side * side, std::minus());
        std::ranges::copy(model.cuts, fittedCuts + map * seen.cuts.size());
    });
    findings.arrays["maps/frames_per_cell"] = {{1}, {static_cast<double>(first.framesPerCell)}, "", true};
    Array& qs = findings.arrays["maps/q"] = {{maps}, {}, "1/Å"};
    Array& phis = findings.arrays["maps/phi"] = {{maps}, {}, "°"};
    for (const Bin& bin : experiment.bins) {
        qs.values.push_back(bin.q);
        phis.values.push_back(bin.phi);
    }
}

} // namespace warpfit::xpcs

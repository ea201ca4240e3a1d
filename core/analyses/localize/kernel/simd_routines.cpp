// Compiled once for each instruction set.

#include "core/analyses/localize/kernel/simd_routines.h"

#include "core/analyses/localize/kernel/fit.h"
#include "core/math/simd_lanes.h"

namespace warpfit::localize::WARPFIT_SIMD_SET {
namespace {

using warpfit::WARPFIT_SIMD_SET::Floats;
constexpr int lanes = Lanes<Floats>::width;

// Flattening keeps the lanes in registers, and leaves no shared inline function out of line. The task is a copy, which
// no store can alias.
template <PsfModel model>
[[gnu::flatten, gnu::noinline]] void fitAll(const FitTask task, LaneStorage* scratch)
{
    for (int first = 0; first < task.count; first += lanes)
        fitRegions<model>(task, first, Strided<Floats>{reinterpret_cast<Floats*>(scratch)});
}

void fit(const FitTask& task, LaneStorage* scratch)
{
    withModel(task.options.psf.model, [&]<PsfModel model>() { fitAll<model>(task, scratch); });
}

/// A `knownRadius` other than 0 is the task's, and lets the compiler unroll the filters.
template <int knownRadius>
[[gnu::flatten, gnu::noinline]] std::size_t detectWith(DetectTask task, Site* sites)
{
    if constexpr (knownRadius > 0)
        task.options.radius = knownRadius;
    const auto alongRow = [&task](int y, const auto& atPixel) {
        for (int x = 0; y >= 0 && y < task.planes.height && x < task.planes.width; x += lanes)
            atPixel(x, y);
    };
    // Each pass follows the last by no more rows than it must, so that what it reads is still in the cache.
    const int radius = task.options.radius;
    std::size_t count = 0;
    for (int lead = 0; lead <= task.planes.height + 3 * radius; ++lead) {
        forEachDetectPass([&]<DetectPass pass>() {
            const int lag = pass < DetectPass::Weigh ? 0 : (static_cast<int>(pass) - 1) * radius;
            alongRow(lead - lag, [&](int x, int y) { runDetectPass<pass, Floats>(task, x, y); });
        });
        alongRow(lead - 3 * radius - 1,
                 [&](int x, int y) { findSpots<Floats>(task, x, y, [&](Site site) { sites[count++] = site; }); });
    }
    return count;
}

std::size_t detect(const DetectTask& task, Site* sites)
{
    if (task.options.radius == 3)
        return detectWith<3>(task, sites);
    return task.options.radius == 4 ? detectWith<4>(task, sites) : detectWith<0>(task, sites);
}

} // namespace

const SpotRoutines spotRoutines{fit, detect};

} // namespace warpfit::localize::WARPFIT_SIMD_SET

// Compiled once for each instruction set.

#include "core/analyses/localize/kernel/joint/joint_routines.h"

#include "core/analyses/localize/kernel/joint/model_search.h"
#include "core/analyses/localize/kernel/joint/rows.h"
#include "core/math/simd_lanes.h"

namespace warpfit::localize::WARPFIT_SIMD_SET {
namespace {

using warpfit::WARPFIT_SIMD_SET::Floats;

// Flattening leaves no shared inline function out of line.
[[gnu::flatten]] void fitSplineRegions(const FitTask& task, float* scratch)
{
    GroupFit<Floats, SplinePsf> fit(task.options, scratch);
    for (int index = 0; index < task.count; ++index)
        fitSplineRegion(task, fit, index);
}

[[gnu::flatten]] void search(const JointTask& task, int first, int end, const Cells& cells, float* scratch)
{
    plantSeeds(task, first, end, cells);
    withPsfType(task.fit.options.psf.model, [&]<class PsfType>() {
        GroupFit<Floats, PsfType> fit(task.fit.options, scratch);
        bool isDue = true;
        for (int sweep = 0; sweep < maxSweeps && isDue; ++sweep) {
            isDue = false;
            for (int colour = 0; colour < tileColours; ++colour) {
                const TileGrid tiles(cells, colour);
                for (int tile = 0; tile < tiles.count(); ++tile) {
                    isDue |= sweepTile(task, fit, task.seedSites[first].image, cells, tiles, tile, sweep, infinity) !=
                             TileState::Settled;
                }
            }
        }
    });
}

[[gnu::flatten]] void measure(const JointTask& task, int frame, const Cells& cells, float* scratch, Site* sites,
                              SpotRow* rows)
{
    withPsfType(task.fit.options.psf.model, [&]<class PsfType>() {
        GroupFit<Floats, PsfType> fit(task.fit.options, scratch);
        for (int cell = 0; cell < cells.perFrame(); ++cell) {
            for (int i = 0; i < cells.counts[cell]; ++i)
                measureMolecule(task, fit, frame, cells, cell * Cells::capacity + i, *sites++, *rows++);
        }
    });
}

} // namespace

const JointRoutines jointRoutines{fitSplineRegions, search, measure};

} // namespace warpfit::localize::WARPFIT_SIMD_SET

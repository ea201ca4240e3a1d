#include "core/analyses/localize/kernel/joint/model_search.h"
#include "core/analyses/localize/kernel/joint/rows.h"
#include "gpu/joint_fit.h"
#include "gpu/warp_lanes.cuh"

// A warp takes a tile of a frame, or one molecule or region. A tile's work has no bound, so it pauses between two
// molecules once it has spent enough, and the next launch takes it up again.

namespace warpfit::gpu {
namespace {

using namespace localize;

/// Queues `work(item, scratch)` for each item, on a warp of its own.
template <class Work>
struct OnWarps {
    Work work;
    float* scratch;
    int scratchLength;
    int firstItem = 0;

    __device__ void operator()(std::int64_t thread) const
    {
        const auto warp = static_cast<int>(thread / threadsPerWarp);
        work(firstItem + warp, scratch + std::ptrdiff_t{warp} * scratchLength);
    }
};

template <class Work>
void launchWarps(CudaSlot& slot, int items, const Work& work, int scratchLength)
{
    const int atOnce = std::min(items, maxJointScratchLength / scratchLength);
    OnWarps<Work> onWarps{work, slot.allocate<float>(SpotScratch, std::size_t{1} * atOnce * scratchLength),
                          scratchLength};
    for (; onWarps.firstItem < items; onWarps.firstItem += atOnce) {
        launch(slot, std::int64_t{std::min(atOnce, items - onWarps.firstItem)} * threadsPerWarp, onWarps,
               maxStepInstructions);
    }
}

struct FitSplineRegion {
    FitTask task;

    __device__ void operator()(int region, float* scratch) const
    {
        GroupFit<WarpFloats, SplinePsf> fit(task.options, scratch);
        fitSplineRegion(task, fit, region);
    }
};

struct PlantSeeds {
    JointTask task;
    Cells cells;
    const int* starts;

    __device__ void operator()(std::int64_t frame) const
    {
        plantSeeds(task, starts[frame], starts[frame + 1], cells.ofFrame(static_cast<int>(frame)));
    }
};

template <class PsfType>
struct SweepTile {
    JointTask task;
    Cells cells;
    TileGrid tiles;
    int sweep;
    unsigned* tally; ///< of the tiles in each TileState

    __device__ void operator()(int item, float* scratch) const
    {
        GroupFit<WarpFloats, PsfType> fit(task.fit.options, scratch);
        const int frame = item / tiles.count();
        const TileState state = sweepTile(task, fit, frame, cells.ofFrame(frame), tiles, item % tiles.count(), sweep,
                                          ThreadBudget::pauseInstructions);
        if (state != TileState::Settled && isFirstOfWarp())
            takeNext(tally + static_cast<int>(state));
    }
};

template <class PsfType>
struct MeasureMolecule {
    JointTask task;
    Cells cells;
    const int* indices; ///< among all the frames' cells
    Site* sites;
    SpotRow* rows;

    __device__ void operator()(int item, float* scratch) const
    {
        GroupFit<WarpFloats, PsfType> fit(task.fit.options, scratch);
        const int perFrame = cells.perFrame() * Cells::capacity;
        const int frame = indices[item] / perFrame;
        measureMolecule(task, fit, frame, cells.ofFrame(frame), indices[item] % perFrame, sites[item], rows[item]);
    }
};

template <class PsfType>
void searchOnCard(CudaSlot& slot, const JointTask& task, const Cells& cells)
{
    bool isDue = true;
    for (int sweep = 0; sweep < maxSweeps && isDue; ++sweep) {
        isDue = false;
        for (int colour = 0; colour < tileColours;) {
            const SweepTile<PsfType> work{task, cells, {cells, colour}, sweep, slot.zeros<unsigned>(SpotCounter, 3)};
            launchWarps(slot, work.tiles.count() * task.fit.images.count, work, jointScratchLength());
            const std::span<const unsigned> tally = slot.download(work.tally, 3);
            const bool hasPaused = tally[static_cast<int>(TileState::Paused)] > 0;
            isDue = isDue || hasPaused || tally[static_cast<int>(TileState::Due)] > 0;
            colour += hasPaused ? 0 : 1;
        }
    }
}

} // namespace

void launchSplineFits(CudaSlot& slot, const FitTask& task)
{
    launchWarps(slot, task.count, FitSplineRegion{task}, jointScratchLength(1));
}

FoundSpots fitJointlyOnCard(CudaSlot& slot, const JointTask& task, const JointTask& search, std::span<const int> starts)
{
    Cells cells = search.emptyCells();
    const std::size_t cellCount = std::size_t{1} * cells.perFrame() * task.fit.images.count;
    cells.molecules = slot.allocate<Molecule>(DetectPlanes, cellCount * Cells::capacity);
    cells.counts = slot.allocate<int>(CellCounts, cellCount);
    launch(slot, task.fit.images.count, PlantSeeds{search, cells, slot.upload(Indices, starts)});

    FoundSpots found;
    withPsfType(task.fit.options.psf.model, [&]<class PsfType>() {
        searchOnCard<PsfType>(slot, search, cells);
        std::vector<int> indices;
        for (int first = 0; const int count : slot.download(cells.counts, cellCount)) {
            for (int i = 0; i < count; ++i)
                indices.push_back(first + i);
            first += Cells::capacity;
        }
        const MeasureMolecule<PsfType> work{task, cells, slot.upload<int>(Indices, indices),
                                            slot.allocate<Site>(JointSites, indices.size()),
                                            slot.allocate<SpotRow>(JointRows, indices.size())};
        launchWarps(slot, static_cast<int>(indices.size()), work, jointScratchLength(maxMembers));
        found = {slot.download(work.sites, indices.size(), 1), slot.download(work.rows, indices.size())};
    });
    return found;
}

} // namespace warpfit::gpu

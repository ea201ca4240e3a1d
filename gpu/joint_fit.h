#pragma once

// The fits in which a warp shares one window of pixels. All the pointers in their tasks are to the card's memory.

#include "core/analyses/localize/kernel/interface.h"
#include "core/analyses/localize/kernel/joint/molecule.h"
#include "gpu/cuda_slot.h"

namespace warpfit::gpu {

/// The slot's buffers that spot kernels use.
enum SpotBuffer : std::uint8_t {
    OffsetMap,
    GainMap,
    VarianceMap,
    SplineKnots,
    SpotPixels,
    Sites,
    SpotCounter,
    Thresholds,
    DetectPlanes, ///< once the spots are detected, it holds the cells' molecules
    SpotScratch,
    SpotRows,
    CellCounts,
    Indices,
    JointSites,
    JointRows
};

/// Queues the fits of the task's regions with its spline PSF.
void launchSplineFits(CudaSlot& slot, const localize::FitTask& task);

/// Counts the molecules of the frames, whose seeds begin at `starts`, by `search`. It then fits them by `task`, and
/// fetches their rows.
[[nodiscard]] localize::FoundSpots fitJointlyOnCard(CudaSlot& slot, const localize::JointTask& task,
                                                    const localize::JointTask& search, std::span<const int> starts);

} // namespace warpfit::gpu

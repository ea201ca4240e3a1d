#pragma once

#include "core/analyses/localize/kernel/joint/molecule.h"
#include "core/engine/simd.h"

namespace warpfit::localize {

/// The joint fit on one instruction set's lanes. `scratch` has `jointScratchLength()` floats.
struct JointRoutines {
    void (*fitSplineRegions)(const FitTask& task, float* scratch);
    /// Finds the molecules of a frame, whose seeds are those from `first` to before `end`, and lists them in `cells`.
    void (*search)(const JointTask& task, int first, int end, const Cells& cells, float* scratch);
    /// Writes a site and a row for each of those molecules.
    void (*measure)(const JointTask& task, int frame, const Cells& cells, float* scratch, Site* sites, SpotRow* rows);
};

WARPFIT_DECLARE_FOR_EACH_SIMD_SET(JointRoutines, jointRoutines)

} // namespace warpfit::localize

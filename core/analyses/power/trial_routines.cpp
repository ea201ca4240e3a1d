// Compiled once for each instruction set.

#include "core/analyses/power/trial_routines.h"

#include "core/analyses/power/trial_kernel.h"
#include "core/math/simd_lanes.h"

namespace warpfit::power::WARPFIT_SIMD_SET {
namespace {

using warpfit::WARPFIT_SIMD_SET::Floats;

template <OutcomeModel model>
[[gnu::flatten, gnu::noinline]] Tally simulateAll(const TrialTask task, LaneStorage* scratch)
{
    Tally tally;
    for (int first = 0; first < task.count; first += Lanes<Floats>::width)
        runTrials<model>(task, first, Strided<Floats>{reinterpret_cast<Floats*>(scratch)}, tally);
    return tally;
}

Tally simulate(const TrialTask& task, LaneStorage* scratch)
{
    return task.design.model == OutcomeModel::Binary ? simulateAll<OutcomeModel::Binary>(task, scratch)
                                                     : simulateAll<OutcomeModel::Continuous>(task, scratch);
}

} // namespace

const TrialRoutines trialRoutines{simulate};

} // namespace warpfit::power::WARPFIT_SIMD_SET

// Compiled once for each instruction set.

#include "core/analyses/power/kernel/simd_routines.h"

#include "core/analyses/power/kernel/trial.h"
#include "core/math/paired_lanes.h"

namespace warpfit::power::WARPFIT_SIMD_SET {
namespace {

using warpfit::WARPFIT_SIMD_SET::Floats;

/// The closed forms run faster on pairs of SIMD vectors. The general method and the sampler run slower on them.
using StudentFloats = std::conditional_t<2 * Lanes<Floats>::width <= widestLanes, Paired<Floats>, Floats>;

template <Method method, class V = Floats>
WARPFIT_NOINLINE void runAll(const TrialTask& task, const TrialArrays& arrays, LaneStorage* scratch)
{
    std::int64_t* sums = arrays.sums + task.firstSum;
    std::int64_t* bins = sums + task.sumCount();
    for (int first = 0; first < task.count; first += Lanes<V>::width)
        RunOf<method, V>(task, arrays, first, {reinterpret_cast<V*>(scratch)}, sums).run([bins](int bin) {
            ++bins[bin];
        });
}

void run(const TrialTask& task, const TrialArrays& arrays, LaneStorage* scratch)
{
    switch (task.method) {
    case Method::Student:
        return runAll<Method::Student, StudentFloats>(task, arrays, scratch);
    case Method::General:
        return runAll<Method::General>(task, arrays, scratch);
    case Method::ByArm:
        return runAll<Method::ByArm>(task, arrays, scratch);
    case Method::Sampled:
        return runAll<Method::Sampled>(task, arrays, scratch);
    case Method::Neural:
        return runAll<Method::Neural>(task, arrays, scratch);
    case Method::Example:
        return runAll<Method::Example>(task, arrays, scratch);
    }
}

} // namespace

const TrialRoutines trialRoutines{run};

} // namespace warpfit::power::WARPFIT_SIMD_SET

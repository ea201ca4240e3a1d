#include "core/engine/devices/time_estimates.h"

#include "core/base/system.h"
#include "core/base/text.h"
#include "core/base/version.h"
#include "core/engine/simd.h"

#include <algorithm>

namespace warpfit {
namespace {

/// A timing much shorter than this is mostly overhead, and changes an estimate little.
constexpr double briefSeconds = 0.02;

/// How many times longer than the reference card's a thread of this one takes.
double threadSlowdown(const GpuCost& cost, const CardSpeed& card)
{
    // About a quarter of such a kernel's instructions are in double precision, and the reference runs them at half
    // rate.
    const double forDoubles = cost.needsDouble ? std::max(card.singleToDoubleRatio / 8.0, 1.0) : 1;
    return forDoubles * CardSpeed().clockHz / card.clockHz;
}

} // namespace

double estimatedCpuSeconds(const StagePlan& plan, int threads, int ranks)
{
    const auto busy = static_cast<double>(std::clamp<std::int64_t>(plan.blocks / ranks, 1, threads));
    return plan.repeats * static_cast<double>(plan.items) / ranks * plan.cpuSecondsPerItem / busy;
}

double gpuSecondsPerItem(const StagePlan& plan, const CardSpeed& card, int threads)
{
    const GpuCost& cost = plan.gpuCost;
    const double computing =
        cost.secondsPerItem * threadSlowdown(cost, card) * CardSpeed().multiprocessors / card.multiprocessors;
    // Computing, transfers and the host's work overlap, so the slowest sets the pace.
    return std::max({computing, cost.linkBytesPerItem / card.linkBytesPerSecond, cost.hostSecondsPerItem / threads});
}

double estimatedGpuSeconds(const StagePlan& plan, const CardSpeed& card, int threads, int ranks)
{
    constexpr double roundTripSeconds = 1e-4;
    const auto busy = static_cast<int>(std::clamp<std::int64_t>(plan.blocks / ranks, 1, threads));
    const double whenFull = static_cast<double>(plan.items) / ranks * gpuSecondsPerItem(plan, card, busy);
    const double alone = plan.gpuCost.serialSeconds * threadSlowdown(plan.gpuCost, card);
    return plan.repeats * (roundTripSeconds + std::max(whenFull, alone));
}

std::string cpuIdentity()
{
    return concat(processorName(), " with ", simdName(chosenSimdSet()), "; Warpfit ", version());
}

double corrected(double estimatedSeconds, const std::optional<Timing>& earlier)
{
    const Timing timing = earlier.value_or(Timing());
    return estimatedSeconds * (timing.measuredSeconds + briefSeconds) / (timing.estimatedSeconds + briefSeconds);
}

RunTimings::~RunTimings()
{
    for (const auto& [subject, timing] : m_sums) {
        if (std::max(timing.measuredSeconds, timing.estimatedSeconds) > briefSeconds)
            m_history.addTiming(subject.first.empty() ? cpuIdentity() : subject.first, subject.second, timing);
    }
}

void RunTimings::add(const std::string& device, const std::string& work, Timing timing)
{
    Timing& sum = m_sums[{device, work}];
    sum.estimatedSeconds += timing.estimatedSeconds;
    sum.measuredSeconds += timing.measuredSeconds;
}

} // namespace warpfit

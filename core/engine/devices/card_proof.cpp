#include "core/engine/devices/card_proof.h"

#include "core/base/errors.h"
#include "core/engine/cpu_engine.h"
#include "core/engine/devices/time_estimates.h"
#include "core/engine/progress.h"

namespace warpfit {
namespace {

/// Once `enoughParts` parts have been compared, `enoughEvidence` telling items (see SampleItem) are sufficient.
constexpr int enoughParts = 16;
constexpr int enoughEvidence = 8;

/// Times the sample. Its first part is computed again, since the first run included loading the kernel.
void timeSample(const KernelSample& sample, StagePlan plan, Slot& onCpu, Slot& onCard, const GpuInfo& card,
                DeviceHistory& history)
{
    const auto secondsIn = [&sample](Slot& slot) {
        const Stopwatch clock;
        sample.compute(slot, 0);
        return clock.seconds();
    };
    plan.items = sample.timedItems;
    history.addTiming(cpuIdentity(), plan.work, {estimatedCpuSeconds(plan, 1), secondsIn(onCpu)});
    history.addTiming(card.identity, plan.work, {estimatedGpuSeconds(plan, card.speed, 1), secondsIn(onCard)});
}

} // namespace

bool proveKernel(const KernelSample& sample, const StagePlan& plan, Engine& engine, const GpuInfo& card,
                 DeviceHistory& history, const std::stop_token& stop)
{
    const std::unique_ptr<Engine> cpu = makeCpuEngine(1);
    const std::int64_t handovers = engine.handoversToCpu();
    SampleComparison comparison;
    // Work that the card handed over to the CPU agrees with the CPU trivially, so in that case more parts are compared.
    const auto wantsMore = [&](std::int64_t part) {
        if (part >= enoughParts)
            return comparison.evidence() < enoughEvidence;
        return comparison.evidence() < sample.wantedEvidence || engine.handoversToCpu() > handovers;
    };
    for (std::int64_t part = 0; part < sample.parts && wantsMore(part); ++part) {
        throwIfStopped(stop);
        const std::vector<SampleItem> expected = sample.compute(cpu->slot(0), part);
        comparison.add(expected, sample.compute(engine.slot(0), part));
        if (comparison.disagreement(sample) && part + 1 >= enoughEvidence)
            break;
    }
    if (const std::optional<std::string> how = comparison.disagreement(sample))
        throw DeviceError(*how);
    if (comparison.evidence() == 0 || engine.handoversToCpu() > handovers)
        return comparison.evidence() > 0;
    history.notePass(card.identity, sample.kernel);
    if (sample.timedItems > 0 && !card.isInterpreted())
        timeSample(sample, plan, cpu->slot(0), engine.slot(0), card, history);
    return true;
}

} // namespace warpfit

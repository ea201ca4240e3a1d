#include "core/engine/dispatcher.h"

#include "core/base/text.h"
#include "core/engine/cpu_engine.h"
#include "core/engine/device_choice.h"
#include "core/engine/pipeline.h"

namespace warpfit {

Dispatcher::Dispatcher(Performance performance, GpuRuntime& gpus, Progress& progress, std::stop_token stop, Place job)
    : m_performance(std::move(performance)), m_gpus(gpus), m_progress(progress), m_stop(std::move(stop)),
      m_job(std::move(job))
{
}

void Dispatcher::run(Stage& stage)
{
    const StagePlan plan = stage.plan();
    requireMemory(static_cast<double>(leastHostBytes(plan)), "this job, even when streamed,");
    const Device first = engineFor(plan).device();
    if (plan.seriesItems > 0)
        m_progress.carryOn(plan.name, plan.unit, plan.seriesItems);
    else if (plan.countsProgress)
        m_progress.begin(plan.name, plan.unit, plan.items);

    const Stopwatch clock;
    Collector collector(stage);
    try {
        finishOnEngine(stage, collector);
    } catch (const DeviceError& error) {
        fallBack(first.id(), error, collector.nextBlock() > 0 || m_record.stageSeconds > 0);
        finishOnEngine(stage, collector);
    }
    m_record.stageSeconds += clock.seconds();
}

Engine& Dispatcher::engineFor(const StagePlan& plan)
{
    if (m_engine)
        return *m_engine;
    const Stopwatch clock;
    const DeviceChoice choice = chooseDevice(plan, m_performance, m_gpus);
    m_progress.warn(choice.warnings);
    if (choice.gpuIndex) {
        m_progress.announce("Starting the GPU");
        try {
            use(m_gpus.open(*choice.gpuIndex, gpuSlotCount(m_performance.threads)), choice.reason);
        } catch (const DeviceError& error) {
            fallBack(Device{DeviceKind::Gpu, *choice.gpuIndex}.id(), error, false);
        }
    } else {
        use(makeCpuEngine(m_performance.threads), choice.reason);
    }
    m_record.startupSeconds = clock.seconds();
    return *m_engine;
}

void Dispatcher::stayOnHost(const std::string& reason)
{
    if (m_performance.device.kind == DeviceRequest::Kind::Gpu)
        m_progress.warn(concat("The GPU is not used, because ", reason, "."));
    use(makeCpuEngine(m_performance.threads), concat("The CPU does it all, because ", reason, "."));
}

void Dispatcher::requireMemory(double bytes, std::string_view purpose) const
{
    m_performance.requireMemory(bytes, purpose, m_job);
}

void Dispatcher::use(std::unique_ptr<Engine> engine, std::string reason)
{
    m_engine = std::move(engine);
    m_record.device = m_engine->device();
    m_record.reason = std::move(reason);
    m_progress.setDevice(m_record.device.id(), m_record.reason);
}

void Dispatcher::finishOnEngine(Stage& stage, Collector& collector)
{
    const StagePlan plan = stage.plan();
    const DeviceKind kind = m_record.device.kind;
    Batching batching = planBatching(plan, m_performance, kind, m_engine->slotCount(),
                                     kind == DeviceKind::Gpu ? m_engine->freeBytes() : 0);
    for (;;) {
        m_record.batchItems = batching.blocksPerBatch * plan.itemsPerBlock;
        try {
            Progress unseen;
            pumpBlocks(stage, collector, *m_engine, batching, plan.countsProgress ? m_progress : unseen, m_stop);
            return;
        } catch (const OutOfDeviceMemory&) {
            const std::optional<Batching> smaller = halved(batching);
            if (!smaller)
                throw OutOfDeviceMemory("out of memory, even for the smallest batch");
            batching = *smaller;
            for (int slot = 0; slot < m_engine->slotCount(); ++slot)
                m_engine->slot(slot).release();
            m_progress.warn(concat(m_record.device.id(), " ran out of memory, so the batch was halved."));
        }
    }
}

void Dispatcher::fallBack(const std::string& gpu, const DeviceError& error, bool afterResults)
{
    const std::string problem = concat(gpu, " failed: ", error.what(), ".");
    if (m_performance.device.kind == DeviceRequest::Kind::Gpu && !m_performance.allowFallback)
        throw DeviceError(problem);
    m_progress.warn(concat(problem, " The run falls back to the CPU.",
                           afterResults ? " Its results are a mix of both processors', which agree within the "
                                          "analysis's accuracy but not to the last digit."
                                        : ""));
    use(makeCpuEngine(m_performance.threads), problem);
}

} // namespace warpfit

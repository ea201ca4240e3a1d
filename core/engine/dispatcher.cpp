#include "core/engine/dispatcher.h"

#include "core/base/text.h"
#include "core/base/version.h"
#include "core/engine/cpu_engine.h"
#include "core/engine/device_choice.h"
#include "core/engine/pipeline.h"
#include "core/engine/simd.h"

namespace warpfit {
namespace {

void releaseSlots(Engine& engine)
{
    for (int slot = 0; slot < engine.slotCount(); ++slot)
        engine.slot(slot).release();
}

} // namespace

Dispatcher::Dispatcher(Performance performance, GpuRuntime& gpus, Progress& progress, std::stop_token stop, Place job)
    : m_performance(std::move(performance)), m_gpus(gpus), m_progress(progress), m_stop(std::move(stop)),
      m_job(std::move(job))
{
}

void Dispatcher::setCompany(Peers* peers, Journal* journal)
{
    m_company.peers = peers && peers->seat().ranks > 1 ? peers : nullptr;
    m_company.journal = journal;
}

void Dispatcher::addInput(const std::filesystem::path& path) const
{
    if (m_company.journal)
        m_company.journal->addInput(path);
}

void Dispatcher::runLast(Stage& stage)
{
    run(stage, true);
    if (peers() && !peers()->seat().isFirst())
        throw ShareDone();
}

void Dispatcher::run(Stage& stage, bool isLast)
{
    const StagePlan plan = stage.plan();
    requireMemory(static_cast<double>(leastHostBytes(plan)), "this job, even when streamed,");
    const DeviceKind kind = engineFor(plan).device().kind;
    if (plan.seriesItems > 0)
        m_progress.carryOn(plan.name, plan.unit, plan.seriesItems);
    else if (plan.countsProgress)
        m_progress.begin(plan.name, plan.unit, plan.items);

    const Stopwatch clock;
    Exchange exchange(stage, m_stagesBegun++, isLast, m_company, m_progress, m_stop);
    exchange.open(turnBlocks(plan, kind, m_performance.threads, peers() ? peers()->seat().ranks : 1));
    if (exchange.ownBlocksFrom(exchange.cursor()).count > 0)
        computeShare(stage, exchange);
    exchange.close();
    m_record.stageSeconds += clock.seconds();
}

Engine& Dispatcher::engineFor(const StagePlan& plan)
{
    if (!m_engines.empty())
        return *m_engines.front();
    const Stopwatch clock;
    const DeviceChoice choice = chooseDevice(plan, m_performance, m_gpus, peers() ? peers()->seat() : Seat());
    for (const std::string& warning : choice.warnings)
        warn(warning);
    m_record.reason = choice.reason;
    if (choice.gpuIndices.empty())
        useCpu(choice.reason);
    else
        startCards(choice.gpuIndices);
    m_record.startupSeconds = clock.seconds();
    return *m_engines.front();
}

void Dispatcher::startCards(const std::vector<int>& indices)
{
    m_progress.announce("Starting the GPU");
    const int slots = gpuSlotCount(m_performance.threads / static_cast<int>(indices.size()));
    std::vector<std::pair<std::string, std::string>> failures;
    for (const int index : indices) {
        try {
            m_engines.push_back(m_gpus.open(index, slots));
        } catch (const DeviceError& error) {
            failures.emplace_back(Device{DeviceKind::Gpu, index}.id(), error.what());
        }
    }
    for (const auto& [gpu, cause] : failures)
        goOnWithout(gpu, cause);
    noteEngines();
}

void Dispatcher::stayOnHost(const std::string& reason)
{
    if (m_performance.device.kind == DeviceRequest::Kind::Gpu)
        m_progress.warn(concat("The GPU is not used, because ", reason, "."));
    useCpu(concat("The CPU does it all, because ", reason, "."));
}

void Dispatcher::requireMemory(double bytes, std::string_view purpose) const
{
    m_performance.requireMemory(bytes, purpose, m_job);
}

void Dispatcher::useCpu(std::string reason)
{
    m_engines.clear();
    m_engines.push_back(makeCpuEngine(m_performance.threads));
    m_record.reason = std::move(reason);
    noteEngines();
}

void Dispatcher::noteEngines()
{
    m_record.device = m_engines.front()->device();
    m_record.id = m_record.device.id();
    for (const auto& engine : std::span(m_engines).subspan(1)) {
        m_record.id += concat(",", engine->device().index);
        if (engine->device().name != m_record.device.name)
            warn("The cards are of different models, so the last digits of the results may differ from run to run.");
    }
    const bool onGpu = m_record.device.kind == DeviceKind::Gpu;
    m_company.processor = concat(onGpu ? m_record.device.name : concat("a CPU with ", simdName(chosenSimdSet())),
                                 " under Warpfit ", version());
    m_progress.setDevice(m_record.id, m_record.reason);
}

Batching Dispatcher::batchingFor(const StagePlan& plan) const
{
    const int slots = m_engines.front()->slotCount();
    if (m_record.device.kind == DeviceKind::Cpu)
        return planBatching(plan, m_performance, DeviceKind::Cpu, slots, 0);
    std::size_t leastFree = SIZE_MAX;
    for (std::size_t card = 0; card < m_engines.size(); ++card) {
        try {
            leastFree = std::min(leastFree, m_engines[card]->freeBytes());
        } catch (const DeviceError& error) {
            throw SlotFailure(error, card);
        }
    }
    const auto cards = static_cast<int>(std::min(std::ssize(m_engines), plan.blocks));
    Batching batching = planBatching(plan, m_performance, DeviceKind::Gpu, slots * cards, leastFree * cards);
    const int sharers = cards * (peers() && plan.keeping != Keeping::Nothing ? peers()->seat().ranks : 1);
    batching.blocksPerBatch = std::min(batching.blocksPerBatch, (plan.blocks + sharers - 1) / sharers);
    return batching;
}

void Dispatcher::computeShare(const Stage& stage, Exchange& exchange)
{
    StagePlan plan = stage.plan();
    plan.cpuBatchItems =
        evenBatchItems(plan.cpuBatchItems, exchange.ownBlocksFrom(exchange.cursor()).count * plan.itemsPerBlock,
                       m_performance.threads);
    std::optional<Batching> batching;
    for (;;) {
        try {
            const Batching now = batching ? *batching : batching.emplace(batchingFor(plan));
            m_record.batchItems = now.blocksPerBatch * plan.itemsPerBlock;
            std::vector<Slot*> slots(now.slotCount);
            for (std::size_t i = 0; i < slots.size(); ++i)
                slots[i] = &m_engines[i % m_engines.size()]->slot(static_cast<int>(i / m_engines.size()));
            pumpBlocks(stage, exchange, slots, now.blocksPerBatch, m_stop);
            return;
        } catch (const SlotFailure& failure) {
            const auto card = m_engines.begin() + static_cast<std::ptrdiff_t>(failure.slot % m_engines.size());
            const std::string gpu = (*card)->device().id();
            for (const auto& engine : m_engines)
                releaseSlots(*engine);
            batching = failure.isOutOfMemory && batching ? halved(*batching) : std::nullopt;
            if (batching) {
                warn(concat(gpu, " ran out of memory, so the batch was halved."));
                continue;
            }
            if (m_record.device.kind == DeviceKind::Cpu)
                throw;
            m_failed.push_back(std::move(*card));
            m_engines.erase(card);
            goOnWithout(gpu, failure.isOutOfMemory ? "out of memory, even for the smallest batch" : failure.what());
        }
    }
}

void Dispatcher::goOnWithout(const std::string& gpu, const std::string& cause)
{
    const std::string problem = concat(gpu, " failed: ", cause, ".");
    if (!m_engines.empty()) {
        noteEngines();
        warn(concat(problem, " Its work goes to ", m_record.id, "."));
        return;
    }
    if (m_performance.device.kind == DeviceRequest::Kind::Gpu && !m_performance.allowFallback)
        throw DeviceError(problem);
    const bool afterResults = m_company.firstProcessor == m_company.processor && !m_company.processor.empty();
    warn(concat(problem, " The run falls back to the CPU.",
                afterResults ? " Its results are a mix of both processors', which agree within the analysis's "
                               "accuracy but not to the last digit."
                             : ""));
    useCpu(problem);
    if (afterResults)
        m_company.firstProcessor = m_company.processor; // so that it is not said twice
}

void Dispatcher::warn(const std::string& warning)
{
    const std::string text = peers() ? concat("Rank ", peers()->seat().rank, ": ", warning) : warning;
    m_progress.warn(text);
    if (peers() && !peers()->seat().isFirst())
        m_company.unsentWarnings += text + '\n';
}

} // namespace warpfit

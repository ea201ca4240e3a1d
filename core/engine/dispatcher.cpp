#include "core/engine/dispatcher.h"

#include "core/base/text.h"
#include "core/base/version.h"
#include "core/engine/cpu_engine.h"
#include "core/engine/devices/card_proof.h"
#include "core/engine/devices/device_choice.h"
#include "core/engine/simd.h"

namespace warpfit {
namespace {

void releaseSlots(Engine& engine)
{
    for (int slot = 0; slot < engine.slotCount(); ++slot)
        engine.slot(slot).release();
}

/// What the progress says while a card is made ready.
std::string withCompiling(std::string step, const GpuInfo& card)
{
    if (card.needsCompiling)
        step += concat(" (the driver first compiles for this card, once, in about ", compilingSeconds, " s)");
    return step;
}

} // namespace

Dispatcher::Dispatcher(const RunSetup& setup)
    : m_performance(setup.performance), m_gpus(setup.gpus), m_progress(setup.progress), m_stop(setup.stop),
      m_job(setup.job),
      m_timings(setup.gpus.history()), m_participants{setup.peers && setup.peers->rankInfo().ranks > 1 ? setup.peers
                                                                                                       : nullptr,
                                                      setup.journal}
{
}

SavedStates Dispatcher::statesOf(const StagePlan& series)
{
    return {StageMark::of(series, m_stagesBegun++), m_participants, m_progress, m_stop};
}

void Dispatcher::runLast(Stage& stage)
{
    run(stage, true);
    if (peers() && !peers()->rankInfo().isFirst())
        throw ShareDone();
}

void Dispatcher::run(Stage& stage, bool isLast)
{
    const StagePlan plan = stage.plan();
    m_performance.requireMemory(static_cast<double>(minHostBytes(plan)), "this job, even when streamed,", m_job);
    selectDevice(plan);
    const DeviceKind kind = engine().device().kind;
    if (plan.seriesItems > 0)
        m_progress.carryOn(plan.name, plan.unit, plan.seriesItems);
    else if (plan.countsProgress)
        m_progress.begin(plan.name, plan.unit, plan.items);

    const Stopwatch clock;
    const double startupBefore = m_record.startupSeconds;
    // A resumed series skips steps, so those must not count.
    Exchange exchange(stage, plan.checkpointPolicy == CheckpointPolicy::States ? m_stagesBegun : m_stagesBegun++,
                      isLast, m_participants, m_progress, m_stop);
    exchange.open(turnBlocks(plan, kind, m_performance.threads, peers() ? peers()->rankInfo().ranks : 1));
    if (exchange.ownBlocksFrom(exchange.cursor()).count > 0)
        computeShare(stage, exchange);
    exchange.close();
    m_record.stageSeconds += clock.seconds() - (m_record.startupSeconds - startupBefore);
}

void Dispatcher::selectDevice(const StagePlan& plan)
{
    if (!m_devices.empty())
        return;
    const Stopwatch clock;
    const DeviceChoice choice = chooseDevice(plan, m_performance, m_gpus, peers() ? peers()->rankInfo() : RankInfo());
    for (const std::string& warning : choice.warnings)
        warn(warning);
    m_record.reason = choice.reason;
    if (choice.cards.empty())
        useCpu(choice.reason);
    else
        startCards(choice.cards);
    m_record.startupSeconds = clock.seconds();
}

void Dispatcher::startCards(const std::vector<GpuInfo>& cards)
{
    const int slots = gpuSlotCount(m_performance.threads / static_cast<int>(cards.size()));
    std::vector<std::pair<std::string, std::string>> failures;
    for (const GpuInfo& card : cards) {
        m_progress.announce(withCompiling("Starting the GPU", card));
        try {
            const Stopwatch clock;
            m_devices.push_back({m_gpus.open(card.device().index, slots), card});
            if (!card.isInterpreted())
                m_timings.add(card.identity, gpuStartWork, {usualGpuStartSeconds, clock.seconds()});
        } catch (const DeviceError& error) {
            failures.emplace_back(card.device().id(), error.what());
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

void Dispatcher::useCpu(std::string reason)
{
    m_devices.clear();
    m_devices.push_back({makeCpuEngine(m_performance.threads)});
    m_record.reason = std::move(reason);
    noteEngines();
}

void Dispatcher::noteEngines()
{
    m_record.device = m_devices.front().engine->device();
    m_record.id = m_record.device.id();
    for (const StartedDevice& other : std::span(m_devices).subspan(1)) {
        m_record.id += concat(",", other.card.device().index);
        if (other.card.name != m_record.device.name)
            warn("The cards are of different models, so the last digits of the results may differ from run to run.");
    }
    m_participants.processor =
        concat(isOnGpu() ? m_record.device.name : concat("a CPU with ", simdName(chosenSimdSet())), " under Warpfit ",
               version());
    m_progress.setDevice(m_record.id, m_record.reason, m_record.device.isInterpreted());
}

std::size_t Dispatcher::batchBudget(StartedDevice& device) const
{
    device.localBytes = device.engine->localBytes();
    const double budget = m_performance.gpuMemoryFraction * static_cast<double>(device.engine->freeBytes());
    const auto local = static_cast<double>(device.localBytes);
    if (local > budget) {
        throw DeviceError(concat("this job's kernels need ", byteSize(local),
                                 " of local memory on it, but "
                                 "performance.device.gpu_memory_fraction allows only ",
                                 byteSize(budget)));
    }
    return static_cast<std::size_t>(budget - local);
}

bool Dispatcher::proveCards(const Stage& stage)
{
    bool areProven = true;
    const std::vector<KernelSample> samples = stage.samples();
    for (std::size_t card = 0; card < m_devices.size(); ++card) {
        StartedDevice& device = m_devices[card];
        for (const KernelSample& sample : samples) {
            if (m_gpus.history().hasPassed(device.card.identity, sample.kernel))
                continue;
            const Interlude interlude(m_progress, withCompiling("Checking the GPU against the CPU", device.card));
            const Stopwatch clock;
            try {
                const std::size_t spare = batchBudget(device);
                device.engine->limitLocalBytes(device.localBytes + spare);
                if (!proveKernel(sample, stage.plan(), *device.engine, device.card, m_gpus.history(), m_stop))
                    areProven = false;
            } catch (const DeviceError& error) {
                throw SlotFailure(error, card);
            }
            m_record.startupSeconds += clock.seconds();
        }
    }
    return areProven;
}

Batching Dispatcher::batchingFor(const StagePlan& plan)
{
    const int slots = m_devices.front().engine->slotCount();
    if (!isOnGpu())
        return planBatching(plan, m_performance, DeviceKind::Cpu, slots, 0);
    std::size_t budget = SIZE_MAX;
    for (std::size_t card = 0; card < m_devices.size(); ++card) {
        try {
            budget = std::min(budget, batchBudget(m_devices[card]));
        } catch (const DeviceError& error) {
            throw SlotFailure(error, card);
        }
    }
    const auto cards = static_cast<int>(std::min(std::ssize(m_devices), plan.blocks));
    Batching batching = planBatching(plan, m_performance, DeviceKind::Gpu, slots * cards, budget * cards);
    const int sharers =
        cards * (peers() && plan.checkpointPolicy != CheckpointPolicy::Nothing ? peers()->rankInfo().ranks : 1);
    batching.blocksPerBatch = std::min(batching.blocksPerBatch, (plan.blocks + sharers - 1) / sharers);

    // A kernel's local memory is known only once it is asked for. If what the batches leave is too little for it, it
    // is refused, and they are planned again.
    const std::size_t taken = plan.gpu.bytes(batching.blocksPerBatch * plan.itemsPerBlock) * batching.slotCount / cards;
    for (const StartedDevice& device : m_devices)
        device.engine->limitLocalBytes(device.localBytes + budget - std::min(taken, budget));
    return batching;
}

void Dispatcher::computeShare(const Stage& stage, Exchange& exchange)
{
    StagePlan plan = stage.plan();
    plan.cpuBatchItems =
        evenBatchItems(plan.cpuBatchItems, exchange.ownBlocksFrom(exchange.cursor()).count * plan.itemsPerBlock,
                       m_performance.threads);
    for (std::optional<Batching> batching;;) {
        try {
            if (!batching && isOnGpu() && !proveCards(stage))
                break;
            const Batching now = batching ? *batching : batching.emplace(batchingFor(plan));
            m_record.batchItems = now.blocksPerBatch * plan.itemsPerBlock;
            return computeInBatches(stage, exchange, now);
        } catch (const SlotFailure& failure) {
            batching = recover(failure, batching);
        }
    }
    computeOnStandIn(stage, plan, exchange);
}

void Dispatcher::computeOnStandIn(const Stage& stage, const StagePlan& plan, Exchange& exchange)
{
    warn(concat("The CPU computed the ", plan.unit, ", since ", m_record.id,
                " has not yet been checked on such work, and this job's data are too degenerate to check it on."));
    if (!m_standIn)
        m_standIn = makeCpuEngine(m_performance.threads);
    const Batching batching = planBatching(plan, m_performance, DeviceKind::Cpu, m_standIn->slotCount(), 0);
    std::vector<Slot*> slots(batching.slotCount);
    for (int i = 0; i < batching.slotCount; ++i)
        slots[i] = &m_standIn->slot(i);
    pumpBlocks(stage, exchange, slots, batching.blocksPerBatch, m_stop);
}

void Dispatcher::computeInBatches(const Stage& stage, Exchange& exchange, Batching batching)
{
    std::vector<Slot*> slots(batching.slotCount);
    for (std::size_t i = 0; i < slots.size(); ++i)
        slots[i] = &m_devices[i % m_devices.size()].engine->slot(static_cast<int>(i / m_devices.size()));
    const auto handovers = [this] {
        std::int64_t sum = 0;
        for (const StartedDevice& device : m_devices)
            sum += device.engine->handoversToCpu();
        return sum;
    };
    const std::int64_t handoversBefore = handovers();
    const bool isWhole = !peers() && m_devices.size() == 1 && exchange.cursor() == 0;
    const Stopwatch clock;
    pumpBlocks(stage, exchange, slots, batching.blocksPerBatch, m_stop);

    const StagePlan plan = stage.plan();
    if (handovers() > handoversBefore) {
        warn(concat("Some of the ", plan.unit, " would have kept one thread of ", m_record.id,
                    " busy for too long, so the CPU computed those."));
    }
    if (const GpuInfo& card = m_devices.front().card; isWhole && !card.isInterpreted()) {
        const int threads = m_performance.threads;
        m_timings.add(card.identity, plan.work,
                      {isOnGpu() ? estimatedGpuSeconds(plan, card.speed, threads) : estimatedCpuSeconds(plan, threads),
                       clock.seconds()});
    }
}

std::optional<Batching> Dispatcher::recover(const SlotFailure& failure, std::optional<Batching> batching)
{
    if (!isOnGpu())
        throw DeviceError(failure.what());
    for (const StartedDevice& device : m_devices)
        releaseSlots(*device.engine);
    const auto device = m_devices.begin() + static_cast<std::ptrdiff_t>(failure.slot % m_devices.size());
    const std::string gpu = device->card.device().id();
    if (failure.isOutOfMemory && device->engine->localBytes() > device->localBytes)
        return std::nullopt;
    if (const std::optional<Batching> half = failure.isOutOfMemory && batching ? halved(*batching) : std::nullopt) {
        warn(concat(gpu, " ran out of memory, so the batch was halved."));
        return half;
    }
    m_failed.push_back(std::move(device->engine));
    m_devices.erase(device);
    goOnWithout(gpu, failure.isOutOfMemory ? "out of memory, even for the smallest batch" : failure.what());
    return std::nullopt;
}

void Dispatcher::goOnWithout(const std::string& gpu, const std::string& cause)
{
    const std::string problem = concat(gpu, " failed: ", cause, ".");
    if (!m_devices.empty()) {
        noteEngines();
        warn(concat(problem, " Its work goes to ", m_record.id, "."));
        return;
    }
    if (m_performance.device.kind == DeviceRequest::Kind::Gpu && !m_performance.allowFallback)
        throw DeviceError(problem);
    const bool afterResults =
        m_participants.firstProcessor == m_participants.processor && !m_participants.processor.empty();
    warn(concat(problem, " The run falls back to the CPU.",
                afterResults ? " Its results are a mix of both processors', which agree within the analysis's "
                               "accuracy but not to the last digit."
                             : ""));
    useCpu(problem);
    if (afterResults)
        m_participants.firstProcessor = m_participants.processor; // so that it is not said twice
}

void Dispatcher::warn(const std::string& warning)
{
    const std::string text = peers() ? concat("Rank ", peers()->rankInfo().rank, ": ", warning) : warning;
    m_progress.warn(text);
    if (peers() && !peers()->rankInfo().isFirst())
        m_participants.unsentWarnings += text + '\n';
}

} // namespace warpfit

#include "core/engine/pipeline.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>

namespace warpfit {
namespace {

struct Batch {
    std::size_t number = 0;
    IndexRange blocks;
    std::vector<BlockOutput> outputs;
};

template <class Work>
void onThreads(int threads, const Work& work)
{
    // oneTBB starts no more threads than there are cores unless it is told to; a GPU's threads mostly wait.
    std::optional<tbb::global_control> moreThanCores;
    if (threads > tbb::info::default_concurrency())
        moreThanCores.emplace(tbb::global_control::max_allowed_parallelism, threads);
    tbb::task_arena(threads).execute(work);
}

} // namespace

void pumpBlocks(const Stage& stage, Exchange& exchange, std::span<Slot* const> slots, std::int64_t blocksPerBatch,
                const std::stop_token& stop)
{
    const auto slotCount = static_cast<int>(slots.size());
    const auto batchFrom = [&](std::int64_t block) {
        const IndexRange own = exchange.ownBlocksFrom(block);
        return IndexRange{own.first, std::min(blocksPerBatch, own.count)};
    };
    // Where there is a slot for each batch, a batch always gets the same, and may find its data still on the card.
    IndexRange beyond = batchFrom(exchange.cursor());
    for (int slot = 0; slot < slotCount; ++slot)
        beyond = batchFrom(beyond.end());
    const bool eachHasItsSlot = beyond.count == 0;

    std::vector<std::unique_ptr<BlockWorker>> workers(slots.size());
    // Delivering in order bounds what waits in memory behind a slow batch, and frees these in turn. oneTBB gets only
    // pointers, because it never destroys what is in flight when something throws.
    std::vector<Batch> inFlight(4 * slots.size());
    std::size_t taken = 0;
    IndexRange last{exchange.cursor(), 0};
    const auto take = [&](tbb::flow_control& flow) {
        last = batchFrom(last.end());
        if (last.count == 0)
            flow.stop();
        Batch& batch = inFlight[taken % inFlight.size()];
        batch = {taken++, last};
        return &batch;
    };
    const auto compute = [&](Batch* batch) {
        throwIfStopped(stop);
        const std::size_t slot = eachHasItsSlot ? batch->number : tbb::this_task_arena::current_thread_index();
        try {
            if (!workers.at(slot))
                workers[slot] = stage.makeWorker(*slots[slot]);
            batch->outputs = workers[slot]->compute(batch->blocks);
        } catch (const DeviceError& error) {
            throw SlotFailure(error, slot);
        }
        return batch;
    };
    const auto deliver = [&](Batch* batch) { exchange.deliver(batch->blocks, std::move(batch->outputs)); };

    onThreads(slotCount, [&] {
        tbb::parallel_pipeline(inFlight.size(),
                               tbb::make_filter<void, Batch*>(tbb::filter_mode::serial_in_order, take) &
                                   tbb::make_filter<Batch*, Batch*>(tbb::filter_mode::parallel, compute) &
                                   tbb::make_filter<Batch*, void>(tbb::filter_mode::serial_in_order, deliver));
    });
}

void parallelFor(std::int64_t count, int threads, const std::function<void(std::int64_t)>& body)
{
    onThreads(threads, [&] { tbb::parallel_for(std::int64_t{0}, count, body); });
}

void parallelRounds(int rounds, int parts, int threads, const std::function<void(int, int)>& part,
                    const std::function<void(int)>& finish)
{
    onThreads(std::min(threads, parts), [&] {
        for (int round = 0; round < rounds; ++round) {
            tbb::parallel_for(
                0, parts, [&](int i) { part(round, i); }, tbb::static_partitioner());
            finish(round);
        }
    });
}

} // namespace warpfit

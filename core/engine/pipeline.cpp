#include "core/engine/pipeline.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>

namespace warpfit {
namespace {

struct Batch {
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

void pumpBlocks(const Stage& stage, Collector& collector, Engine& engine, Batching batching, Progress& progress,
                const std::stop_token& stop)
{
    const std::int64_t blockCount = stage.plan().blocks;
    std::int64_t next = collector.nextBlock();
    std::vector<std::unique_ptr<BlockWorker>> workers(batching.slotCount);

    const auto take = [&](tbb::flow_control& flow) {
        const IndexRange blocks{next, std::min(batching.blocksPerBatch, blockCount - next)};
        next = blocks.end();
        if (blocks.count == 0)
            flow.stop();
        return blocks;
    };
    const auto compute = [&](IndexRange blocks) {
        throwIfStopped(stop);
        const int slot = tbb::this_task_arena::current_thread_index();
        if (!workers.at(slot))
            workers[slot] = stage.makeWorker(engine.slot(slot));
        return Batch{blocks, workers[slot]->compute(blocks)};
    };
    const auto collect = [&](Batch batch) {
        for (std::int64_t i = 0; i < batch.blocks.count; ++i)
            collector.accept(batch.blocks.first + i, std::move(batch.outputs.at(i)));
        progress.setDone(collector.itemsCollected());
    };

    // Collecting in order bounds what waits in memory behind a slow batch.
    const std::size_t batchesInFlight = 4 * workers.size();
    onThreads(batching.slotCount, [&] {
        tbb::parallel_pipeline(batchesInFlight,
                               tbb::make_filter<void, IndexRange>(tbb::filter_mode::serial_in_order, take) &
                                   tbb::make_filter<IndexRange, Batch>(tbb::filter_mode::parallel, compute) &
                                   tbb::make_filter<Batch, void>(tbb::filter_mode::serial_in_order, collect));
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

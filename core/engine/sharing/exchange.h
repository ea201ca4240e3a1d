#pragma once

#include "core/engine/collector.h"
#include "core/engine/sharing/participants.h"

#include <deque>

namespace warpfit {

/// Supplies one stage with all its blocks, in order: from the checkpoint, from the other ranks, and from this process,
/// which it tells what to compute. Only `ownBlocksFrom` may be called by several threads at once.
class Exchange {
public:
    /// `number` is the stage's position in the run. If `isLast`, only the first rank needs the outputs.
    Exchange(Stage& stage, std::int64_t number, bool isLast, Participants& participants, Progress& progress,
             std::stop_token stop);

    /// Collects what the checkpoint has. The ranks share the rest in turns of the first rank's `turnBlocks`.
    void open(std::int64_t turnBlocks);
    /// The first block that this process has neither delivered nor skipped.
    [[nodiscard]] std::int64_t cursor() const { return m_cursor; }
    /// The next consecutive blocks that are for this process to compute; none at the end.
    [[nodiscard]] IndexRange ownBlocksFrom(std::int64_t block) const;
    /// Takes this process's blocks, in order. It waits if they are far ahead of another rank's.
    void deliver(IndexRange blocks, std::vector<BlockOutput> outputs);
    /// Waits for the other ranks' blocks.
    void close();

private:
    [[nodiscard]] int ownerOf(std::int64_t block) const;
    [[nodiscard]] bool needsOutputs(int rank) const { return rank == 0 || !m_isLast; }
    void replay();
    void followReplay();
    void publish(const Record& record);
    /// Collects the records that have arrived, and waits for all the blocks before `block`.
    void collectUpTo(std::int64_t block);
    void collect(Record record, bool isNew);

    Stage& m_stage;
    StagePlan m_plan;
    StageMark m_mark;
    bool m_isLast;
    Participants& m_participants;
    Peers* m_peers;     ///< null if the stage is not shared
    Journal* m_journal; ///< null if the stage is not checkpointed
    RankInfo m_rankInfo;
    Progress& m_progress;
    std::stop_token m_stop;
    Collector m_collector;
    std::int64_t m_turnBlocks = 1;
    std::int64_t m_collected = 0;
    std::int64_t m_cursor = 0;
    bool m_hasKeptOutcome = false;
    Record m_turn;            ///< this process's current turn, so far
    std::deque<Record> m_own; ///< turns that wait for earlier ones of other ranks
};

} // namespace warpfit

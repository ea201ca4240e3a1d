#include "core/engine/sharing/exchange.h"

#include "core/base/text.h"

#include <utility>

namespace warpfit {
namespace {

/// How many turns a rank may be ahead of the slowest, which bounds what waits in memory.
constexpr int maxTurnsAhead = 8;

} // namespace

Exchange::Exchange(Stage& stage, std::int64_t number, bool isLast, Participants& participants, Progress& progress,
                   std::stop_token stop)
    : m_stage(stage), m_plan(stage.plan()), m_mark(StageMark::of(m_plan, number)), m_isLast(isLast),
      m_participants(participants),
      m_peers(m_plan.checkpointPolicy == CheckpointPolicy::Nothing ? nullptr : participants.peers),
      m_journal(m_plan.isKept() ? participants.journal : nullptr),
      m_rankInfo(m_peers ? m_peers->rankInfo() : RankInfo()), m_progress(progress), m_stop(std::move(stop)),
      m_collector(stage)
{
}

void Exchange::open(std::int64_t turnBlocks)
{
    m_turnBlocks = turnBlocks;
    if (m_participants.journal)
        m_participants.journal->begin(m_plan);
    if (m_rankInfo.isFirst())
        replay();
    else
        followReplay();
    m_cursor = m_collected;
    if (m_collected > 0 && m_plan.countsProgress)
        m_progress.restartPace();
}

void Exchange::replay()
{
    while (m_journal && m_collected < m_plan.blocks) {
        throwIfStopped(m_stop);
        std::optional<Record> record = m_journal->replay(m_mark);
        if (!record)
            break;
        publish(*record);
        collect(std::move(*record), false);
    }
    publish({m_mark, Record::Kind::Start, {0, m_turnBlocks}});
}

void Exchange::followReplay()
{
    for (;;) {
        Record record = m_participants.recordFrom(0, m_peers->receive(0, m_stop), m_mark);
        if (record.kind == Record::Kind::Start) {
            m_turnBlocks = record.blocks.count;
            return;
        }
        collect(std::move(record), false);
    }
}

int Exchange::ownerOf(std::int64_t block) const
{
    return static_cast<int>(block / m_turnBlocks % m_rankInfo.ranks);
}

IndexRange Exchange::ownBlocksFrom(std::int64_t block) const
{
    if (!m_peers)
        return {block, m_plan.blocks - block};
    const std::int64_t turn =
        block / m_turnBlocks + (m_rankInfo.rank - ownerOf(block) + m_rankInfo.ranks) % m_rankInfo.ranks;
    const std::int64_t first = std::min(std::max(block, turn * m_turnBlocks), m_plan.blocks);
    return {first, std::min((turn + 1) * m_turnBlocks, m_plan.blocks) - first};
}

void Exchange::deliver(IndexRange blocks, std::vector<BlockOutput> outputs)
{
    m_cursor = blocks.end();
    if (m_turn.outputs.empty())
        m_turn = {.stage = m_mark, .blocks = {blocks.first, 0}, .processor = m_participants.processor};
    m_turn.blocks.count += blocks.count;
    std::ranges::move(outputs, std::back_inserter(m_turn.outputs));
    if (m_peers && blocks.end() < ownBlocksFrom(blocks.first).end())
        return;
    if (!m_rankInfo.isFirst())
        m_turn.warnings = std::exchange(m_participants.unsentWarnings, {});
    publish(m_turn);
    m_own.push_back(std::exchange(m_turn, {}));
    collectUpTo(m_peers ? m_cursor - m_turnBlocks * m_rankInfo.ranks * maxTurnsAhead : 0);
}

void Exchange::close()
{
    collectUpTo(m_plan.blocks);
    if (m_journal && m_plan.checkpointPolicy == CheckpointPolicy::Outcome && m_plan.blocks > 0 && !m_hasKeptOutcome) {
        m_journal->add(
            {m_mark, Record::Kind::Outcome, {0, m_plan.blocks}, m_participants.processor, {}, {m_stage.outcome()}});
    }
}

void Exchange::publish(const Record& record)
{
    if (!m_peers)
        return;
    std::shared_ptr<const BlockOutput> whole;
    const auto bare = std::make_shared<const BlockOutput>(Record{record.stage, record.kind, record.blocks}.encoded());
    for (int rank = 0; rank < m_rankInfo.ranks; ++rank) {
        if (rank == m_rankInfo.rank)
            continue;
        if (needsOutputs(rank) && !whole)
            whole = std::make_shared<const BlockOutput>(record.encoded());
        m_peers->send(rank, needsOutputs(rank) ? whole : bare);
    }
}

void Exchange::collectUpTo(std::int64_t block)
{
    while (m_collected < m_plan.blocks) {
        const int owner = ownerOf(m_collected);
        if (owner == m_rankInfo.rank) {
            if (m_own.empty())
                return;
            Record own = std::move(m_own.front());
            m_own.pop_front();
            collect(std::move(own), true);
        } else if (const auto message = m_collected < block ? m_peers->receive(owner, m_stop) : m_peers->poll(owner)) {
            collect(m_participants.recordFrom(owner, *message, m_mark), true);
        } else {
            return;
        }
    }
}

void Exchange::collect(Record record, bool isNew)
{
    m_collected = record.blocks.end();
    if (!needsOutputs(m_rankInfo.rank))
        return;
    for (const std::string& warning : split(std::exchange(record.warnings, {}), '\n')) {
        if (!warning.empty())
            m_progress.warn(warning);
    }
    m_participants.noteProcessor(record, m_progress);
    if (record.kind == Record::Kind::Outcome) {
        m_stage.adopt(record.outputs.at(0));
        m_hasKeptOutcome = true;
        return;
    }
    if (isNew && m_journal && m_plan.checkpointPolicy == CheckpointPolicy::Blocks)
        m_journal->add(record);
    for (std::int64_t i = 0; i < record.blocks.count; ++i)
        m_collector.accept(record.blocks.first + i, std::move(record.outputs.at(i)));
    if (m_plan.countsProgress)
        m_progress.setDone(m_collector.itemsCollected());
}

} // namespace warpfit

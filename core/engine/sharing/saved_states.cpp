#include "core/engine/sharing/saved_states.h"

namespace warpfit {

SavedStates::SavedStates(StageMark series, Participants& participants, Progress& progress, std::stop_token stop)
    : m_series(std::move(series)), m_participants(participants), m_progress(progress), m_stop(std::move(stop))
{
}

Record SavedStates::nextRecord()
{
    Peers* peers = m_participants.peers;
    if (peers && !peers->rankInfo().isFirst())
        return m_participants.recordFrom(0, peers->receive(0, m_stop), m_series);
    const Record none{m_series, Record::Kind::Start};
    Record record = m_participants.journal ? m_participants.journal->replay(m_series).value_or(none) : none;
    for (int rank = 1; peers && rank < peers->rankInfo().ranks; ++rank)
        peers->send(rank, std::make_shared<const BlockOutput>(record.encoded()));
    return record;
}

std::optional<BlockOutput> SavedStates::recall()
{
    throwIfStopped(m_stop);
    Record record = nextRecord();
    if (record.kind != Record::Kind::State)
        return std::nullopt;
    m_participants.noteProcessor(record, m_progress);
    m_steps = record.blocks.end();
    return std::move(record.outputs.at(0));
}

void SavedStates::save(std::int64_t steps, const std::function<BlockOutput()>& state)
{
    if (!m_participants.journal || steps == m_steps)
        return;
    m_participants.journal->add(
        {m_series, Record::Kind::State, {m_steps, steps - m_steps}, m_participants.processor, {}, {state()}});
    m_steps = steps;
}

} // namespace warpfit

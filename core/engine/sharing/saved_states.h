#pragma once

#include "core/engine/sharing/participants.h"

namespace warpfit {

/// What a checkpoint keeps of a long series of short stages, such as a sampler's passes: the series' state from time to
/// time. Every rank goes through the same states.
class SavedStates {
public:
    SavedStates(StageMark series, Participants& participants, Progress& progress, std::stop_token stop);

    /// The next state that the earlier run saved. Do not ask again once there is none, or the series is complete.
    [[nodiscard]] std::optional<BlockOutput> recall();
    /// The number of steps that had been done at the last state that was recalled or saved.
    [[nodiscard]] std::int64_t steps() const { return m_steps; }
    [[nodiscard]] bool isDue() const { return m_participants.journal && m_participants.journal->isStateDue(); }
    /// Calls `state` only if there is a checkpoint to keep it, and there have been steps since the last.
    void save(std::int64_t steps, const std::function<BlockOutput()>& state);

private:
    [[nodiscard]] Record nextRecord();

    StageMark m_series;
    Participants& m_participants;
    Progress& m_progress;
    std::stop_token m_stop;
    std::int64_t m_steps = 0;
};

} // namespace warpfit

#pragma once

#include "core/engine/progress.h"
#include "core/engine/record.h"
#include "core/io/checkpoint_file.h"
#include "core/job/identity.h"

#include <condition_variable>
#include <thread>

namespace warpfit {

/// A run's checkpoint. A thread of its own adds the records to the file: every `checkpoint_s`, when many wait, and at
/// once on `stop`, so that the run need not have noticed. A run that is over sooner writes nothing.
class Checkpoint final : public Journal {
public:
    /// With `resume`, it continues the folder's checkpoint if there is one. Throws InputError if that is another job's.
    Checkpoint(const std::filesystem::path& folder, const Settings& settings, bool resume, std::size_t budgetBytes,
               Progress& progress, std::stop_token stop);
    /// Writes what waits, unless `abandon` was called.
    ~Checkpoint() override;
    Checkpoint(const Checkpoint&) = delete;
    Checkpoint& operator=(const Checkpoint&) = delete;

    [[nodiscard]] bool isResumed() const { return m_isResumed; }
    /// Writes no more, and leaves the file as it is.
    void abandon();
    /// For a run whose result is stored.
    void remove();

    void addInput(const std::filesystem::path& path) override;
    void begin(const StagePlan& plan) override;
    [[nodiscard]] std::optional<Record> replay(std::uint64_t stage) override;
    void add(const Record& record) override;

private:
    enum class State : std::uint8_t { Open, Closing, Abandoned };

    void requireSameJob(const Settings& settings) const;
    [[noreturn]] void refuse(const std::string& change) const;
    void end(State state);
    void keepWriting();
    void write(const std::vector<BlockOutput>& records);

    std::filesystem::path m_path;
    std::string m_job;
    InputStamps m_inputs;
    std::chrono::duration<double> m_interval;
    std::size_t m_budgetBytes;
    Progress& m_progress;
    std::stop_token m_stop;
    std::optional<CheckpointFile> m_file; ///< the run's while it replays, and then the writer's
    bool m_isResumed = false;
    bool m_isReplaying = false;

    std::mutex m_mutex; ///< for those below
    std::condition_variable_any m_changed;
    State m_state = State::Open;
    std::vector<BlockOutput> m_waiting;
    std::size_t m_waitingBytes = 0;
    std::size_t m_mostWaitingBytes = 0;
    bool m_writerIsIdle = false; ///< so that the next record is due at once
    std::thread m_writer;
};

} // namespace warpfit

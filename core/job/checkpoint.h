#pragma once

#include "core/base/stopwatch.h"
#include "core/engine/progress.h"
#include "core/engine/sharing/record.h"
#include "core/io/files/output_folder.h"
#include "core/io/results/checkpoint_file.h"
#include "core/job/run_job.h"
#include "core/job/settings/identity.h"

#include <atomic>
#include <condition_variable>
#include <thread>

namespace warpfit {

/// A run's checkpoint. A thread of its own adds the records to the file: every `checkpoint_s`, when many wait, and at
/// once on `stop`, so that the run need not have noticed. A run that is over sooner writes nothing.
class Checkpoint final : public Journal {
public:
    /// Continues the folder's checkpoint, if that is this job's. Any other is replaced only under `overwrite`: else
    /// this throws InputError under `resume`, and InTheWay without.
    Checkpoint(OutputFolder& folder, const Settings& settings, Destination destination, std::size_t budgetBytes,
               Progress& progress, std::stop_token stop);
    /// Writes what waits, unless `abandon` was called.
    ~Checkpoint() override;
    Checkpoint(const Checkpoint&) = delete;
    Checkpoint& operator=(const Checkpoint&) = delete;

    /// How many blocks were taken from the earlier run, by the kind of work.
    [[nodiscard]] const std::map<std::string, std::int64_t>& reusedBlocks() const { return m_reusedBlocks; }
    /// Throws InputError if an input has changed since the run began, and before `finishReading`.
    void requireSteadyInput() const;
    /// Writes no more, and leaves the file as it is.
    void abandon();
    /// For a run whose result is stored.
    void remove();

    void addInput(const std::filesystem::path& path) override;
    void finishReading() override;
    void begin(const StagePlan& plan) override;
    [[nodiscard]] std::optional<Record> replay(const StageMark& stage) override;
    void add(const Record& record) override;
    [[nodiscard]] bool isStateDue() const override;

private:
    enum class State : std::uint8_t { Open, Closing, Abandoned };

    void openEarlier(const Settings& settings);
    /// For a checkpoint that is not this job's, as `change` explains.
    void setAside(const std::string& change);
    /// Once all the inputs are known.
    void decideOnEarlier();
    [[nodiscard]] std::uint64_t digestFor(const CheckpointFile& file) const;
    void end(State state);
    void keepWriting();
    void write(const std::vector<BlockOutput>& records);

    OutputFolder& m_folder;
    Destination m_destination;
    std::filesystem::path m_path;
    CheckpointFile::Header m_header; ///< but for its inputs
    std::string m_decisiveSettings;
    InputStamps m_inputs;
    std::atomic<bool> m_isReading = true;
    std::chrono::duration<double> m_interval;
    std::size_t m_budgetBytes;
    Progress& m_progress;
    std::stop_token m_stop;
    std::optional<CheckpointFile> m_file; ///< the run's while it replays, and then the writer's
    std::uint64_t m_digest = 0;           ///< of the job and the inputs that the file names
    bool m_isReplaying = false;
    std::map<std::string, std::int64_t> m_reusedBlocks;
    Stopwatch m_sinceState;
    std::size_t m_stateBytes = 0; ///< of the last one

    std::mutex m_mutex; ///< for those below
    std::condition_variable_any m_changed;
    State m_state = State::Open;
    std::vector<BlockOutput> m_waiting;
    std::size_t m_waitingBytes = 0;
    std::size_t m_maxWaitingBytes = 0;
    bool m_writerIsIdle = false; ///< so that the next record is due at once
    bool m_isWriteDue = false;
    std::exception_ptr m_inputFailure; ///< that the writer found
    std::thread m_writer;
};

} // namespace warpfit

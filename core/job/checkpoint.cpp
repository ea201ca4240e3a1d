#include "core/job/checkpoint.h"

#include "core/base/text.h"
#include "core/job/run_job.h"

#include <utility>

namespace warpfit {

namespace fs = std::filesystem;

Checkpoint::Checkpoint(const fs::path& folder, const Settings& settings, bool resume, std::size_t budgetBytes,
                       Progress& progress, std::stop_token stop)
    : m_path(folder / checkpointFileName), m_job(blockYaml(settings.resolved())), m_inputs(settings),
      m_interval(std::min(settings.number("checkpoint_s"), 1e7)), m_budgetBytes(budgetBytes), m_progress(progress),
      m_stop(std::move(stop))
{
    if (std::error_code ignored; !fs::exists(m_path, ignored))
        return;
    if (!resume) {
        progress.warn(concat(m_path.string(), " is not used, since the run was started without --resume."));
        return;
    }
    try {
        m_file.emplace(m_path);
    } catch (const InputError& error) {
        throw InputError(error.place(), error.cause() + " To start afresh, run without --resume.");
    }
    requireSameJob(settings);
    m_isResumed = m_isReplaying = true;
}

Checkpoint::~Checkpoint()
{
    end(State::Closing);
}

void Checkpoint::requireSameJob(const Settings& settings) const
{
    const Node earlier = parseYaml(m_file ? m_file->header().job : "", m_path.string());
    const Node* analysis = earlier.find("analysis");
    const std::optional<std::string> key = analysis && analysis->text == settings.text("analysis")
                                               ? firstDifference(Settings(earlier, settings.schema(), {}), settings)
                                               : "analysis";
    if (key)
        refuse(concat("The job has changed, at ", *key));
}

void Checkpoint::refuse(const std::string& change) const
{
    throw InputError({m_path.string()}, concat("the run cannot be resumed. ", change,
                                               ". Change it back, or start afresh without --resume."));
}

void Checkpoint::addInput(const std::filesystem::path& path)
{
    m_inputs.add(path);
}

void Checkpoint::begin(const StagePlan& plan)
{
    const std::scoped_lock lock(m_mutex);
    // A stage that holds much anyway may hold as much again, which spares a short run the writing.
    m_mostWaitingBytes = std::min(std::clamp<std::size_t>(plan.resultBytes, 1 << 24, 1 << 28), m_budgetBytes / 16);
    if (m_writer.joinable())
        return;
    if (const auto change = m_file ? m_inputs.changeSince(m_file->header().inputs) : std::nullopt)
        refuse(*change);
    m_writer = std::thread(&Checkpoint::keepWriting, this);
}

std::optional<Record> Checkpoint::replay(std::uint64_t stage)
{
    if (!m_isReplaying || !m_file)
        return std::nullopt;
    if (const std::optional<BlockOutput> bytes = m_file->peek()) {
        if (Record record = Record::decoded(*bytes); record.stage == stage) {
            m_file->accept();
            return record;
        }
        m_progress.warn("The rest of the checkpoint is computed again, since this processor or version rounds "
                        "differently and took another course.");
    }
    m_isReplaying = false;
    return std::nullopt;
}

void Checkpoint::add(const Record& record)
{
    BlockOutput bytes = record.encoded();
    std::unique_lock lock(m_mutex);
    m_changed.wait(lock, [this] { return m_waitingBytes <= m_mostWaitingBytes || m_state != State::Open; });
    if (m_state != State::Open)
        return;
    m_waitingBytes += bytes.size();
    m_waiting.push_back(std::move(bytes));
    if (m_writerIsIdle || m_waitingBytes > m_mostWaitingBytes)
        m_changed.notify_all();
}

void Checkpoint::keepWriting()
{
    const auto mustWrite = [this] { return m_state != State::Open || m_waitingBytes > m_mostWaitingBytes; };
    bool hasFile = m_isResumed;
    for (std::unique_lock lock(m_mutex); m_state != State::Abandoned;) {
        m_changed.wait_for(lock, m_stop, m_interval, mustWrite);
        m_writerIsIdle = true;
        m_changed.wait(lock, [&] { return mustWrite() || !m_waiting.empty() || !hasFile; });
        m_writerIsIdle = false;
        if (m_state == State::Abandoned)
            return;
        const bool isLast = m_state == State::Closing;
        if (isLast && m_waiting.empty() && !m_stop.stop_requested()) // it failed with nothing more to keep
            return;
        const std::vector<BlockOutput> records = std::exchange(m_waiting, {});
        m_waitingBytes = 0;
        m_changed.notify_all();

        lock.unlock();
        const Outcome outcome = attempt([&] { write(records); });
        lock.lock();
        hasFile = true;
        if (!outcome.isDone())
            m_progress.warn(concat("No more checkpoints are kept. ", outcome.message));
        if (!outcome.isDone() || isLast)
            m_state = State::Abandoned;
        m_changed.notify_all();
    }
}

void Checkpoint::write(const std::vector<BlockOutput>& records)
{
    CheckpointFile& file = m_file ? *m_file : m_file.emplace(m_path, CheckpointFile::Header{m_job, m_inputs.json()});
    if (!records.empty())
        file.append(records);
}

void Checkpoint::end(State state)
{
    if (const std::scoped_lock lock(m_mutex); m_state == State::Open)
        m_state = state;
    m_changed.notify_all();
    if (m_writer.joinable())
        m_writer.join();
}

void Checkpoint::abandon()
{
    end(State::Abandoned);
}

void Checkpoint::remove()
{
    abandon();
    std::error_code ignored;
    fs::remove(m_path, ignored);
}

} // namespace warpfit

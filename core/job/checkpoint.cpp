#include "core/job/checkpoint.h"

#include "core/base/checksum.h"
#include "core/base/text.h"
#include "core/job/settings/common_settings.h"

#include <utility>

namespace warpfit {

namespace fs = std::filesystem;

Checkpoint::Checkpoint(OutputFolder& folder, const Settings& settings, Destination destination, std::size_t budgetBytes,
                       Progress& progress, std::stop_token stop)
    : m_folder(folder), m_destination(std::move(destination)),
      m_path(folder.path() / checkpointFileName), m_header{blockYaml(settings.resolved()), blockYaml(settings.root())},
      m_decisiveSettings(decisiveSettings(settings)), m_inputs(settings),
      m_interval(std::min(checkpointSecondsOf(settings), 1e7)), m_budgetBytes(budgetBytes), m_progress(progress),
      m_stop(std::move(stop))
{
    if (folder.holds(checkpointFileName))
        openEarlier(settings);
    removeDrafts(folder.path(), {checkpointFileName});
}

Checkpoint::~Checkpoint()
{
    end(State::Closing);
}

void Checkpoint::openEarlier(const Settings& settings)
{
    const bool isClaimed = m_folder.hasClaimedName(checkpointFileName);
    if (CheckpointFile::isForeign(m_path) || (!isClaimed && fs::is_empty(m_path)))
        m_folder.refuseToReplace(checkpointFileName);
    try {
        m_file.emplace(m_path);
    } catch (const InputError& error) {
        if (!m_destination.overwrite)
            throw InputError(error.place(), error.cause() + " To start afresh, remove it.");
        if (!isClaimed)
            m_folder.refuseToReplace(checkpointFileName);
        return;
    }
    const CheckpointFile::Header& earlier = m_file->header();
    if (earlier.formatVersion > checkpointFormatVersion) {
        setAside(concat("Its format_version is ", earlier.formatVersion, ", but this Warpfit reads up to ",
                        checkpointFormatVersion, ". Use a newer one"));
        return;
    }
    const auto given =
        earlier.givenJob.empty() ? std::nullopt : std::optional(parseYaml(earlier.givenJob, m_path.string()));
    if (const auto key = firstChange(parseYaml(earlier.job, m_path.string()), given, settings))
        setAside(concat("The job has changed, at ", *key, ". Change it back"));
}

void Checkpoint::setAside(const std::string& change)
{
    m_file.reset();
    if (m_destination.overwrite)
        return;
    const std::string advice = concat(change, ", choose another folder, or start afresh with --overwrite.");
    if (m_destination.resume)
        throw InputError({m_path.string()}, "the run cannot be resumed. " + advice);
    throw InTheWay(concat(m_path.string(), " holds the finished work of another run. ", advice));
}

void Checkpoint::decideOnEarlier()
{
    if (!m_file)
        return;
    if (const auto change = m_inputs.changeSince(m_file->header().inputs)) {
        setAside(*change + ". Change it back");
    } else if (m_file->header().formatVersion < checkpointFormatVersion) {
        m_progress.warn(
            concat("The work in ", m_path.string(), " is computed again, since an earlier version of Warpfit did it."));
        m_file.reset();
    } else {
        m_digest = digestFor(*m_file);
        m_isReplaying = true;
    }
}

std::uint64_t Checkpoint::digestFor(const CheckpointFile& file) const
{
    const std::string text = m_decisiveSettings + jsonText(file.header().inputs);
    return checksumOf(std::as_bytes(std::span(text)));
}

void Checkpoint::addInput(const std::filesystem::path& path)
{
    m_inputs.add(path);
}

void Checkpoint::requireSteadyInput() const
{
    if (m_isReading)
        m_inputs.requireUnchanged();
}

void Checkpoint::finishReading()
{
    requireSteadyInput();
    m_isReading = false;
}

void Checkpoint::begin(const StagePlan& plan)
{
    const std::scoped_lock lock(m_mutex);
    // A stage that holds much anyway may hold as much again, which spares a short run the writing.
    m_maxWaitingBytes = std::min(std::clamp<std::size_t>(plan.resultBytes, 1 << 24, 1 << 28), m_budgetBytes / 16);
    if (m_writer.joinable())
        return;
    decideOnEarlier();
    m_writer = std::thread(&Checkpoint::keepWriting, this);
}

std::optional<Record> Checkpoint::replay(const StageMark& stage)
{
    if (!m_isReplaying || !m_file)
        return std::nullopt;
    if (const std::optional<CheckpointFile::Entry> entry = m_file->peek()) {
        if (Record record = entry->jobDigest == m_digest ? Record::decoded(entry->bytes) : Record();
            record.stage == stage) {
            m_file->accept();
            m_reusedBlocks[stage.work] += record.blocks.count;
            return record;
        }
        m_progress.warn(concat(m_reusedBlocks.empty() ? "The work in " : "The rest of the work in ", m_path.string(),
                               " is computed again, since this version or this processor does it differently."));
    }
    m_isReplaying = false;
    return std::nullopt;
}

bool Checkpoint::isStateDue() const
{
    // A state is as large however little has happened since the last, so the file would swell if they came too often.
    constexpr double maxBytesPerSecond = 5e4;
    return m_sinceState.seconds() > std::max(m_interval.count(), static_cast<double>(m_stateBytes) / maxBytesPerSecond);
}

void Checkpoint::add(const Record& record)
{
    const bool isDueState = record.kind == Record::Kind::State && isStateDue();
    BlockOutput bytes = record.encoded();
    if (isDueState) {
        m_sinceState = {};
        m_stateBytes = bytes.size();
    }
    std::unique_lock lock(m_mutex);
    m_changed.wait(lock, [this] { return m_waitingBytes <= m_maxWaitingBytes || m_state != State::Open; });
    if (m_inputFailure)
        std::rethrow_exception(m_inputFailure);
    if (m_state != State::Open)
        return;
    m_waitingBytes += bytes.size();
    m_waiting.push_back(std::move(bytes));
    m_isWriteDue = m_isWriteDue || isDueState || m_waitingBytes > m_maxWaitingBytes;
    if (m_writerIsIdle || m_isWriteDue)
        m_changed.notify_all();
}

void Checkpoint::keepWriting()
{
    const auto mustWrite = [this] { return m_state != State::Open || m_isWriteDue; };
    bool hasFile = m_file.has_value();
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
        m_isWriteDue = false;
        m_changed.notify_all();

        lock.unlock();
        std::exception_ptr inputFailure;
        const Outcome outcome = attempt([&] {
            try {
                write(records);
            } catch (const InputError&) {
                inputFailure = std::current_exception();
            }
        });
        lock.lock();
        hasFile = true;
        m_inputFailure = inputFailure;
        if (!outcome.isDone())
            m_progress.warn(concat("No more checkpoints are kept. ", outcome.message));
        if (!outcome.isDone() || inputFailure || isLast)
            m_state = State::Abandoned;
        m_changed.notify_all();
    }
}

void Checkpoint::write(const std::vector<BlockOutput>& records)
{
    requireSteadyInput(); // or the records may be of other data than the header says
    if (!m_file) {
        if (m_folder.holds(checkpointFileName) && CheckpointFile::isForeign(m_path))
            m_folder.refuseToReplace(checkpointFileName);
        m_folder.claimName(checkpointFileName);
        m_header.inputs = m_inputs.json();
        m_digest = digestFor(m_file.emplace(m_path, m_header));
    }
    if (!records.empty())
        m_file->append(m_digest, records);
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
    if (std::error_code ignored; m_folder.holds(checkpointFileName) && !CheckpointFile::isForeign(m_path))
        fs::remove(m_path, ignored);
}

} // namespace warpfit

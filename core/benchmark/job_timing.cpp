#include "core/benchmark/job_timing.h"

#include "core/base/system.h"
#include "core/base/text.h"
#include "core/job/run_job.h"
#include "core/job/settings/common_settings.h"

#include <random>
#include <utility>

namespace warpfit {
namespace {

namespace fs = std::filesystem;

class TemporaryFolder {
public:
    TemporaryFolder()
        : m_path(fs::temp_directory_path() / concat("warpfit-bench-", processId(), "-", std::random_device()()))
    {
        if (std::error_code failure; !fs::create_directory(m_path, failure))
            throw OutputError(concat(m_path.string(), " cannot be made: ", failure.message(), "."));
    }
    ~TemporaryFolder()
    {
        std::error_code ignored;
        fs::remove_all(m_path, ignored);
    }
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;

    [[nodiscard]] const fs::path& path() const { return m_path; }

private:
    fs::path m_path;
};

std::size_t hashOf(const fs::path& path)
{
    const InputFile file(path);
    std::size_t hash = 0;
    std::string piece;
    for (std::uint64_t at = 0; at < file.size(); at += piece.size()) {
        piece.resize(std::min<std::uint64_t>(1 << 20, file.size() - at));
        file.read(at, std::as_writable_bytes(std::span(piece)));
        hash = 31 * hash + std::hash<std::string>()(piece);
    }
    return hash;
}

constexpr int timings = 5;

BenchmarkPoint timeOn(const Contender& contender, JobText job, const Workbench& workbench, const fs::path& folder,
                      BenchmarkMonitor& monitor, Progress& progress, const std::stop_token& stop)
{
    // Warming up is negligible in a long run, and an interpreted GPU's speed is of no interest.
    const double longSeconds = contender.isInterpreted ? 0 : 30;
    job.overrides.insert(job.overrides.end(), {{deviceKey, Node::plain(contender.device)},
                                               {threadsKey, Node::plain(concat(contender.threads))},
                                               {"performance.device.allow_fallback", Node::plain("false")}});
    BenchmarkPoint point{
        .contender = contender, .isHeadline = true, .correct = true, .note = "whether each run gave the same table"};
    const std::int64_t earlierRuns = progress.state().done;
    std::optional<std::size_t> table;
    for (int run = 0; run <= timings && (point.seconds.empty() || point.seconds.back() < longSeconds); ++run) {
        progress.setDone(earlierRuns + run);
        Progress unseen;
        const Stopwatch clock;
        const Result result = runJob(checkJob(job, workbench), {folder, true}, *workbench.gpus, unseen, stop);
        const double seconds = clock.seconds();
        progress.warn(unseen.state().warnings);
        const std::size_t hash = hashOf(folder / "table.csv");
        point.correct = point.correct && std::exchange(table, hash).value_or(hash) == hash;
        point.items = std::max(result.summary.at("items").get<std::int64_t>(), std::int64_t{1});
        if (run == 0 && seconds < longSeconds)
            continue;
        point.seconds.push_back(seconds);
        monitor.setRunning(contender);
        monitor.addSample(static_cast<double>(point.items) / seconds);
        monitor.setRunning(std::nullopt);
    }
    return point;
}

} // namespace

void timeJob(const JobText& job, const Workbench& workbench, BenchmarkMonitor& monitor, Progress& progress,
             const std::stop_token& stop)
{
    const std::vector<Contender> contenders = monitor.poll().contenders;
    const TemporaryFolder folder;
    monitor.update([&job](Measurements& all) {
        all.workloads.push_back({.name = "job",
                                 .variant = job.source,
                                 .title = fs::path(job.source).filename().string(),
                                 .unit = "items",
                                 .itemUnit = "items",
                                 .isJob = true});
    });
    progress.begin("Benchmark", "", std::ssize(contenders) * (timings + 1));
    for (std::int64_t number = 0; const Contender& contender : contenders) {
        progress.setDevice(contender.device, "");
        progress.announce("The job on " + contender.label());
        try {
            monitor.addPoint(timeOn(contender, job, workbench, folder.path(), monitor, progress, stop));
        } catch (const DeviceError& error) {
            monitor.addFailure(error.what());
        }
        progress.setDone(++number * (timings + 1));
    }
}

} // namespace warpfit

#include "core/job/run_job.h"

#include "core/base/text.h"
#include "core/base/version.h"
#include "core/engine/simd.h"
#include "core/io/pending_file.h"
#include "core/io/result_store.h"
#include "core/job/checkpoint.h"
#include "core/job/common_settings.h"

namespace warpfit {
namespace {

Json deviceJson(const DeviceRecord& record, const Performance& performance)
{
    const bool onCpu = record.device.kind == DeviceKind::Cpu;
    return {{"kind", onCpu ? "cpu" : "gpu"},   {"name", record.device.name},
            {"reason", record.reason},         {"id", record.id},
            {"threads", performance.threads},  {"simd", onCpu ? Json(simdName(chosenSimdSet())) : Json()},
            {"batch_size", record.batchItems}, {"interpreted", record.device.isInterpreted()}};
}

Performance performanceFor(const Settings& settings, const Peers* peers)
{
    Performance performance = performanceOf(settings);
    if (peers && !settings.optionalNumber(threadsKey))
        performance.threads = peers->seat().threads;
    if (peers && !settings.optionalNumber("performance.host_memory_mb"))
        performance.hostBudgetBytes /= peers->seat().localRanks;
    return performance;
}

/// What a rank other than the first does.
void assist(const Job& job, Dispatcher& dispatcher)
{
    std::error_code ignored; // the first rank says what is wrong with it
    std::filesystem::create_directories(dispatcher.scratchFolder(), ignored);
    try {
        static_cast<void>(job.analysis->run(job.settings, dispatcher));
    } catch (const ShareDone&) {
        return;
    }
}

/// Runs the analysis, and completes its summary.
Result resultOf(const Job& job, Dispatcher& dispatcher, const Stopwatch& clock)
{
    const Settings& settings = job.settings;
    Progress& progress = dispatcher.progress();
    Findings findings = job.analysis->run(settings, dispatcher);
    DeviceRecord record = dispatcher.record();
    record.batchItems = findings.batchItems.value_or(record.batchItems);
    if (settings.flag("performance.mixed_precision") && !findings.usedMixedPrecision)
        progress.warn("performance.mixed_precision was ignored: only the neural engine on a GPU has a 16-bit path.");
    Result result = std::move(findings.result);
    if (result.job.empty())
        result.job = blockYaml(settings.resolved());
    for (const InputRecord& earlier : job.earlierInputs) {
        const auto now = std::ranges::find(result.inputs, earlier.path, &InputRecord::path);
        if (now != result.inputs.end() && now->checksum != earlier.checksum)
            progress.warn(concat("What was read from ", earlier.path, " differs from what the earlier result read."));
    }
    const double seconds = clock.seconds();
    // What is not reading, starting or computing is spent putting the result into shape.
    const double shaping = seconds - findings.readSeconds - findings.computeSeconds - record.startupSeconds;
    result.summary = {{"analysis", job.analysis->identity().name},
                      {"format_version", resultFormatVersion},
                      {"version", version()},
                      {"seed", settings.integer("seed")},
                      {"items", findings.items},
                      {"warnings", progress.state().warnings},
                      {"device", deviceJson(record, dispatcher.performance())},
                      {"ranks", dispatcher.peers() ? dispatcher.peers()->seat().ranks : 1},
                      {"resumed", false},
                      {"timing",
                       {{"read_s", findings.readSeconds},
                        {"startup_s", record.startupSeconds},
                        {"compute_s", findings.computeSeconds},
                        {"write_s", std::max(shaping, 0.0)},
                        {"total_s", seconds}}},
                      {"result", result.summary}};

    return result;
}

} // namespace

Outcome attempt(const std::function<void()>& work)
{
    using enum Outcome::Status;
    try {
        work();
        return {};
    } catch (const warpfit::Cancelled&) {
        return {Cancelled, "Cancelled."};
    } catch (const DeviceError& error) {
        return {DeviceFailed, error.what()};
    } catch (const OutputError& error) {
        return {CannotWrite, error.what()};
    } catch (const InputError& error) {
        return {BadInput, error.what()};
    } catch (const std::bad_alloc&) {
        return {BadInput, "The machine ran out of memory. Set performance.host_memory_mb to what it can spare."};
    } catch (const std::exception& error) {
        return {BadInput, concat("Warpfit could not go on: ", error.what())};
    }
}

Result runJob(const Job& job, const Destination& destination, GpuRuntime& gpus, Progress& progress,
              const std::stop_token& stop, Peers* peers)
{
    const Stopwatch clock;
    const Settings& settings = job.settings;
    Dispatcher dispatcher(performanceFor(settings, peers), gpus, progress, stop,
                          {settings.root().origin.place().source});
    dispatcher.setScratchFolder(destination.folder);
    if (peers && !peers->seat().isFirst()) {
        dispatcher.setCompany(peers, nullptr);
        assist(job, dispatcher);
        return {};
    }

    prepareResultFolder(destination.folder, destination.overwrite || destination.resume,
                        job.analysis->extraFiles(settings));
    progress.warn(job.warnings);
    const std::string digest = jobDigest(settings);
    Checkpoint checkpoint(destination.folder, settings, destination.resume, dispatcher.performance().hostBudgetBytes,
                          progress, stop);
    if (destination.resume)
        removeDrafts(destination.folder);
    dispatcher.setCompany(peers, &checkpoint);
    try {
        Result result = resultOf(job, dispatcher, clock);
        result.summary["resumed"] = checkpoint.isResumed();
        result.summary["job_digest"] = digest;
        progress.announce("Writing");
        result.report = job.analysis->report(result);
        storeResult(destination.folder, result, dispatcher.performance().threads, stop);
        checkpoint.remove();
        return result;
    } catch (const InputError&) {
        checkpoint.abandon();
        throw;
    }
}

bool isFinished(const Job& job, const Destination& destination)
{
    const std::filesystem::path file = destination.folder / "summary.json";
    if (std::error_code ignored; !std::filesystem::exists(file, ignored) ||
                                 std::filesystem::exists(destination.folder / checkpointFileName, ignored))
        return false;
    const Json summary = Json::parse(std::ifstream(file), nullptr, false);
    if (summary.is_object() && summary.value("job_digest", Json()) == jobDigest(job.settings))
        return true;
    if (destination.overwrite)
        return false;
    throw InputError({destination.folder.string()},
                     "there is nothing to resume: it holds a finished result, and the job or its input has changed "
                     "since. Choose another folder, or replace it with --overwrite.");
}

Facts runFacts(const Result& result)
{
    const Json& device = result.summary.at("device");
    const auto text = [&device](const char* key) { return device.at(key).get<std::string>(); };
    const auto time = [&result](const char* key) { return duration(result.summary.at("timing").at(key)); };
    const bool onGpu = text("kind") == "gpu";
    const int ranks = result.summary.value("ranks", 1);
    return {
        {"Device", concat(text("id"), ", ", text("name"),
                          onGpu ? "" : concat(", ", counted(device.at("threads"), "thread"), ", ", text("simd")),
                          ", batches of ", groupedNumber(device.at("batch_size")),
                          ranks > 1 ? concat(", on the first of ", ranks, " ranks") : "")},
        {"Why", text("reason")},
        {"Time", concat(time("total_s"), ": reading ", time("read_s"), onGpu ? ", start-up " + time("startup_s") : "",
                        ", computing ", time("compute_s"), ", writing ", time("write_s"),
                        result.summary.value("resumed", false) ? ", after resuming" : "",
                        device.value("interpreted", false) ? " (interpreted, so not a GPU's time)" : "")},
        {"Seed", result.summary.at("seed").dump()},
    };
}

} // namespace warpfit

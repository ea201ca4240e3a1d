#include "core/job/run_job.h"

#include "core/base/text.h"
#include "core/base/version.h"
#include "core/engine/simd.h"
#include "core/io/results/result_store.h"
#include "core/job/checkpoint.h"
#include "core/job/settings/common_settings.h"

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
        performance.threads = peers->rankInfo().threads;
    if (peers && !settings.optionalNumber("performance.host_memory_mb"))
        performance.hostBudgetBytes /= peers->rankInfo().localRanks;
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
    AnalysisOutput output = job.analysis->run(settings, dispatcher);
    DeviceRecord record = dispatcher.record();
    record.batchItems = output.batchItems.value_or(record.batchItems);
    if (settings.flag("performance.mixed_precision") && !output.usedMixedPrecision)
        progress.warn("performance.mixed_precision was ignored: only the neural engine on a GPU has a 16-bit path.");
    Result result = std::move(output.result);
    if (result.job.empty())
        result.job = blockYaml(settings.resolved());
    for (const InputRecord& earlier : job.earlierInputs) {
        const auto now = std::ranges::find(result.inputs, earlier.path, &InputRecord::path);
        if (now != result.inputs.end() && now->checksum != earlier.checksum)
            progress.warn(concat("What was read from ", earlier.path, " differs from what the earlier result read."));
    }
    const double seconds = clock.seconds();
    // What is not reading, starting or computing is spent putting the result into shape.
    const double shaping = seconds - output.readSeconds - output.computeSeconds - record.startupSeconds;
    result.summary = {{"analysis", job.analysis->identity().name},
                      {"format_version", resultFormatVersion},
                      {"version", version()},
                      {"seed", settings.integer("seed")},
                      {"items", output.items},
                      {"warnings", progress.state().warnings},
                      {"device", deviceJson(record, dispatcher.performance())},
                      {"ranks", dispatcher.peers() ? dispatcher.peers()->rankInfo().ranks : 1},
                      {"resumed", false},
                      {"timing",
                       {{"read_s", output.readSeconds},
                        {"startup_s", record.startupSeconds},
                        {"compute_s", output.computeSeconds},
                        {"write_s", std::max(shaping, 0.0)},
                        {"total_s", seconds}}},
                      {"result", result.summary}};

    return result;
}

/// Throws unless a run may begin in the folder, as far as results and other people's files go.
ResultStore storeFor(const Job& job, const Destination& destination, OutputFolder& folder, const std::string& digest)
{
    const bool hasCheckpoint =
        folder.holds(checkpointFileName) && !CheckpointFile::isForeign(folder.path() / checkpointFileName);
    const std::optional<std::string> finished =
        destination.resume && !hasCheckpoint ? finishedJobIn(folder) : std::nullopt;
    if (finished == digest)
        throw AlreadyFinished();
    ResultStore store(folder, job.analysis->extraFiles(job.settings), InputStamps(job.settings).paths());
    if (finished && !destination.overwrite) {
        throw InputError({destination.folder.string()},
                         "there is nothing to resume: it holds a finished result, and the job or its input has changed "
                         "since. Choose another folder, or replace it with --overwrite.");
    }
    if (!destination.overwrite && !destination.resume)
        store.requireNoEarlierResult();
    return store;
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
    } catch (const warpfit::InTheWay& error) {
        return {InTheWay, error.what()};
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
    if (peers && !peers->rankInfo().isFirst()) {
        dispatcher.setParticipants(peers, nullptr);
        assist(job, dispatcher);
        return {};
    }

    OutputFolder folder(destination.folder, OutputFolder::Command::Run);
    const std::string digest = jobDigest(settings);
    ResultStore store = storeFor(job, destination, folder, digest);
    Checkpoint checkpoint(folder, settings, destination, dispatcher.performance().hostBudgetBytes, progress, stop);
    progress.warn(folder.warnings());
    progress.warn(job.warnings);
    dispatcher.setParticipants(peers, &checkpoint);
    try {
        Result result = resultOf(job, dispatcher, clock);
        result.summary["resumed"] = !checkpoint.reusedBlocks().empty();
        if (!checkpoint.reusedBlocks().empty())
            result.summary["reused_blocks"] = checkpoint.reusedBlocks();
        result.summary["job_digest"] = digest;
        progress.announce("Writing");
        result.report = job.analysis->report(result);
        store.store(result, dispatcher.performance().threads, stop, [&] { checkpoint.requireSteadyInput(); });
        checkpoint.remove();
        return result;
    } catch (const InputError&) {
        checkpoint.abandon();
        checkpoint.requireSteadyInput(); // which would be the true cause
        throw;
    }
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

#include "core/job/run_job.h"

#include "core/base/text.h"
#include "core/io/arrays/read_limits.h"
#include "core/io/results/result_store.h"
#include "core/job/checkpoint.h"
#include "core/job/settings/common_settings.h"

namespace warpfit {
namespace {

/// What a rank other than the first does.
void assist(const Job& job, const RunSetup& setup)
{
    std::error_code ignored; // the first rank says what is wrong with it
    std::filesystem::create_directories(setup.scratchFolder, ignored);
    try {
        RunContext context(setup);
        const ReadLimitsGuard limits({context.performance().hostBudgetBytes, context.scratchFolder()});
        static_cast<void>(job.task->run(context));
    } catch (const ShareDone&) {
        return;
    }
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
    ResultStore store(folder, job.task->extraFiles(), job.staleFiles, InputStamps(job.settings).paths());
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
    if (settings.hasArrays())
        throw std::logic_error("a checkpoint cannot vouch for arrays, so such a job goes to computeJob");
    RunSetup setup{.performance = performanceOf(settings, peers ? std::optional(peers->rankInfo()) : std::nullopt),
                   .gpus = gpus,
                   .progress = progress,
                   .stop = stop,
                   .job = {settings.root().origin.place().source},
                   .scratchFolder = destination.folder,
                   .peers = peers};
    if (peers && !peers->rankInfo().isFirst()) {
        assist(job, setup);
        return {};
    }

    OutputFolder folder(destination.folder, OutputFolder::Command::Run);
    const std::string digest = jobDigest(settings);
    ResultStore store = storeFor(job, destination, folder, digest);
    Checkpoint checkpoint(folder, settings, destination, setup.performance.hostBudgetBytes, progress, stop);
    progress.warn(folder.warnings());
    setup.journal = &checkpoint;
    RunContext context(setup);
    try {
        Result result = computeJob(job, context);
        result.summary["timing"]["total_s"] = clock.seconds();
        result.summary["resumed"] = !checkpoint.reusedBlocks().empty();
        if (!checkpoint.reusedBlocks().empty())
            result.summary["reused_blocks"] = checkpoint.reusedBlocks();
        result.summary["job_digest"] = digest;
        progress.announce("Writing");
        store.store(result, setup.performance.threads, stop, [&] { checkpoint.requireSteadyInput(); });
        checkpoint.remove();
        return result;
    } catch (const InputError&) {
        checkpoint.abandon();
        checkpoint.requireSteadyInput(); // which would be the true cause
        throw;
    }
}

} // namespace warpfit

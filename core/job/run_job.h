#pragma once

#include "core/job/job.h"

namespace warpfit {

/// How some work ended.
struct Outcome {
    enum class Status : std::uint8_t { Done, BadInput, DeviceFailed, CannotWrite, Cancelled };

    Status status = Status::Done;
    std::string message;

    [[nodiscard]] bool isDone() const { return status == Status::Done; }
};

/// Calls `work` and turns whatever it throws into an outcome. This is the one place where errors are caught.
[[nodiscard]] Outcome attempt(const std::function<void()>& work);

struct Destination {
    std::filesystem::path folder;
    bool overwrite = false;
    bool resume = false; ///< from the folder's checkpoint, if it has one; this implies `overwrite`
};

/// Runs a job and writes its result. The window and the command line both call this, inside `attempt`.
/// With `peers`, every rank calls it, and all but the first get an empty result.
[[nodiscard]] Result runJob(const Job& job, const Destination& destination, GpuRuntime& gpus, Progress& progress,
                            const std::stop_token& stop, Peers* peers = nullptr);

/// Whether there is nothing to resume, since the folder holds this job's result. Throws InputError if it holds
/// another's, which may not be overwritten.
[[nodiscard]] bool isFinished(const Job& job, const Destination& destination);

/// Device, timing and seed of a run, for people.
[[nodiscard]] Facts runFacts(const Result& result);

} // namespace warpfit

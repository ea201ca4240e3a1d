#pragma once

#include "core/job/compute_job.h"

namespace warpfit {

/// How some work ended.
struct Outcome {
    enum class Status : std::uint8_t { Done, BadInput, DeviceFailed, CannotWrite, InTheWay, Cancelled };

    Status status = Status::Done;
    std::string message;

    [[nodiscard]] bool isDone() const { return status == Status::Done; }
};

/// Calls `work` and turns whatever it throws into an outcome. This is the one place where errors are caught.
[[nodiscard]] Outcome attempt(const std::function<void()>& work);

struct Destination {
    std::filesystem::path folder;
    bool overwrite = false; ///< allows an earlier result, or another job's checkpoint, to be replaced
    bool resume = false;    ///< a finished result of this job is enough, and one beside its checkpoint may be replaced
};

/// Ends a run under `resume` whose folder already holds its result.
struct AlreadyFinished : std::exception {};

/// Runs a job, from its checkpoint if the folder has one, and writes its result. The window and the command line both
/// call this, inside `attempt`. With `peers`, every rank calls it, and all but the first get an empty result.
[[nodiscard]] Result runJob(const Job& job, const Destination& destination, GpuRuntime& gpus, Progress& progress,
                            const std::stop_token& stop, Peers* peers = nullptr);

} // namespace warpfit

#pragma once

// A job's result in memory. `runJob` adds a folder, a checkpoint and the files.

#include "core/job/job.h"

namespace warpfit {

/// Runs the job's task and completes the result's summary. It writes no file, but for nameless scratch files when the
/// data exceed the memory budget. Throws InputError, DeviceError or Cancelled.
[[nodiscard]] Result computeJob(const Job& job, RunContext& context);

/// The same on the CPU, with no report of its progress.
[[nodiscard]] Result computeOnCpu(const Job& job, const std::stop_token& stop = {});

/// Device, timing and seed of a run, for people.
[[nodiscard]] Facts runFacts(const Result& result);

} // namespace warpfit

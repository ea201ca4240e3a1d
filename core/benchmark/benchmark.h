#pragma once

#include "core/benchmark/measurements.h"
#include "core/job/job.h"

namespace warpfit {

struct BenchmarkOptions {
    std::vector<std::string> workloads; ///< by name; none for all
    std::vector<DeviceRequest> devices; ///< none for the CPU and every usable GPU
    std::optional<int> threads;         ///< if unset, all threads, and also one thread when there is no GPU
    std::optional<JobText> job;         ///< a job to time instead of the workloads
    bool full = false;
    bool withSlowVariants = true; ///< also time the named workloads' slow variants, even in a quick run
};

/// Times each workload on each device. What was finished stays in `monitor`, however this ends.
/// A device that fails is left out from then on, and the DeviceError is thrown at the end. Throws Cancelled.
void runBenchmark(const BenchmarkOptions& options, const Workbench& workbench, BenchmarkMonitor& monitor,
                  Progress& progress, const std::stop_token& stop);

/// Runs a small case of the first workload on a GPU and on the CPU, and says how they compare.
/// Throws DeviceError if the card fails, or its answer is wrong.
[[nodiscard]] std::string testGpu(int index, const Workbench& workbench);

} // namespace warpfit

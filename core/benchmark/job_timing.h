#pragma once

#include "core/benchmark/measurements.h"
#include "core/job/job.h"

namespace warpfit {

/// Times a user's job from its files to its result's, on each of the monitor's contenders. The results go to a
/// temporary folder, and are not kept.
void timeJob(const JobText& job, const Workbench& workbench, BenchmarkMonitor& monitor, Progress& progress,
             const std::stop_token& stop);

} // namespace warpfit

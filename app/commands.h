#pragma once

// What each command of warpfit-cli does, once its words are understood. All throw the errors of core/base/errors.h.

#include "core/benchmark/benchmark.h"
#include "core/job/run_job.h"

namespace warpfit {

void runCommand(const Workbench& workbench, const Job& job, const Destination& destination, Peers* peers);
void devicesCommand(const Workbench& workbench, bool asJson);
void inspectCommand(const Workbench& workbench, const std::filesystem::path& file, bool asJson);
/// Writes no files if `folder` is empty.
void benchCommand(const Workbench& workbench, const BenchmarkOptions& options, const std::vector<std::string>& overlays,
                  const std::filesystem::path& folder, bool asJson);
/// Lists the examples if `name` is empty.
void exampleCommand(const Workbench& workbench, const std::string& name, const std::filesystem::path& folder);

} // namespace warpfit

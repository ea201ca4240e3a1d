#pragma once

// The keys that every job has, and where `performance` comes from when the job is silent.

#include "core/engine/performance.h"
#include "core/engine/sharing/peers.h"
#include "core/job/settings/settings.h"

namespace warpfit {

/// `own` with `analysis`, `seed`, `checkpoint_s` and `performance` added.
[[nodiscard]] Schema withCommonSettings(Schema own);
/// Those keys alone.
[[nodiscard]] const Schema& commonSchema();

[[nodiscard]] std::filesystem::path preferencesPath();

/// Gives `job` the `performance` values that it lacks, from WARPFIT_DEVICE and then from the saved preferences.
/// Damaged preferences are left out, with a line in `warnings`; a bad WARPFIT_DEVICE is an InputError.
void addAmbientPerformance(Node& job, std::vector<std::string>& warnings);

/// With `rank`, what the job leaves open is that rank's share of its machine.
[[nodiscard]] Performance performanceOf(const Settings& settings, const std::optional<RankInfo>& rank = {});
[[nodiscard]] std::uint64_t seedOf(const Settings& settings);
[[nodiscard]] double checkpointSecondsOf(const Settings& settings);
/// The files in the job's `input`; none if it has no such key. Throws InputError if one does not exist.
[[nodiscard]] std::vector<std::filesystem::path> inputFilesOf(const Settings& settings);
/// What a job with no `performance` section gets now.
[[nodiscard]] Performance ambientPerformance();

constexpr const char* deviceKey = "performance.device.preferred_device";
constexpr const char* threadsKey = "performance.threads";
constexpr int maxThreads = 1024;

} // namespace warpfit

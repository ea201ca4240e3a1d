#pragma once

// The keys that every job has, and where `performance` comes from when the job is silent.

#include "core/engine/performance.h"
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

[[nodiscard]] Performance performanceOf(const Settings& settings);
/// What a job with no `performance` section gets now.
[[nodiscard]] Performance ambientPerformance();

constexpr const char* deviceKey = "performance.device.preferred_device";
constexpr const char* threadsKey = "performance.threads";
constexpr int maxThreads = 1024;

} // namespace warpfit

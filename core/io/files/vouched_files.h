#pragma once

// What a folder's summary.json or bench.json says of the files beside it.

#include "core/io/data/json.h"

#include <filesystem>

namespace warpfit {

constexpr const char* summaryFileName = "summary.json";
constexpr const char* timingsFileName = "bench.json";
/// The name of a run's report, and of a benchmark's.
constexpr const char* reportFileName = "report.html";

/// The folder's summary.json; null if it has none, or that is another program's.
[[nodiscard]] Json summaryIn(const std::filesystem::path& folder);
/// The files that were written with that summary.
[[nodiscard]] std::vector<std::string> filesOfSummary(const std::filesystem::path& folder);
/// The files that were written with the folder's bench.json, if that is Warpfit's.
[[nodiscard]] std::vector<std::string> filesOfTimings(const std::filesystem::path& folder);

} // namespace warpfit

#pragma once

#include "core/job/analysis.h"

namespace warpfit {

enum class FileRole : std::uint8_t { Job, Result, Data };

/// Judges by content. Throws InputError if the file cannot be read.
[[nodiscard]] FileRole roleOf(const std::filesystem::path& path);

/// What a job, result or data file holds, and how it would be read. Throws InputError.
[[nodiscard]] Json inspectFile(const std::filesystem::path& path, const Workbench& workbench,
                               const tables::ReadOptions& options = {});

/// The same for people, a line for each value.
[[nodiscard]] Facts inspectionFacts(const Json& inspection);

} // namespace warpfit

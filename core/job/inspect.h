#pragma once

#include "core/job/analysis.h"

namespace warpfit {

enum class FileRole : std::uint8_t { Job, Result, Data };

/// Judges by content. Throws InputError if the file cannot be read.
[[nodiscard]] FileRole roleOf(const std::filesystem::path& path);

/// What a job, result or data file holds, and how it would be read. Of a text table it reads `maxBytes`, or fewer if
/// memory is short. Throws InputError.
[[nodiscard]] Json inspectFile(const std::filesystem::path& path, const Workbench& workbench,
                               std::size_t maxBytes = SIZE_MAX);

/// The same for people, a line for each value.
[[nodiscard]] Facts inspectionFacts(const Json& inspection);

} // namespace warpfit

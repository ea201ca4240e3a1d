#pragma once

#include "core/analyses/xpcs/kernel/interface.h"
#include "core/job/analysis.h"

namespace warpfit::xpcs {

/// Fits each of the job's files.
[[nodiscard]] AnalysisOutput fitFiles(const Settings& settings, const MapFactories& kernels, Dispatcher& dispatcher);

/// What the names of a file's arrays start with, in a result of so many files.
[[nodiscard]] std::string arrayPrefix(std::size_t file, std::size_t files);

} // namespace warpfit::xpcs

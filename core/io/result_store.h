#pragma once

#include "core/io/result.h"

#include <filesystem>
#include <stop_token>

namespace warpfit {

constexpr const char* resultFileName = "result.h5";

/// Makes the folder. Throws OutputError if it takes no files, or holds a result that may not be overwritten.
void prepareResultFolder(const std::filesystem::path& folder, bool overwrite,
                         const std::vector<std::string>& extraFiles = {});

/// Writes table.csv, result.h5, the other files that the result has, and summary.json. Nothing in the folder changes
/// until all are complete, and summary.json appears last. Adds the time taken to the summary's `timing`.
void storeResult(const std::filesystem::path& folder, Result& result, int threads, const std::stop_token& stop);

} // namespace warpfit

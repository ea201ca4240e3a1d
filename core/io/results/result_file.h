#pragma once

#include "core/io/files/pending_file.h"
#include "core/io/results/result.h"

#include <functional>
#include <stop_token>

namespace warpfit {

/// Writes result.h5. `summary` is asked for last, so that it can say how long writing took.
void writeResultFile(PendingFile& file, const Result& result, const std::function<Json()>& summary,
                     const std::stop_token& stop);

/// Whether this HDF5 file is a result and not data.
[[nodiscard]] bool isResultFile(const std::filesystem::path& path);
/// Throws InputError if it is damaged or from a newer format version.
[[nodiscard]] Result readResultFile(const std::filesystem::path& path);
/// Only its `job`. Throws InputError.
[[nodiscard]] std::string readResultJob(const std::filesystem::path& path);
[[nodiscard]] Json readResultSummary(const std::filesystem::path& path);

/// Writes the rows as an HDF5 file with a dataset for each column under `/table`.
void exportHdf5(const std::filesystem::path& path, const TableRows& rows, const std::stop_token& stop = {});

} // namespace warpfit

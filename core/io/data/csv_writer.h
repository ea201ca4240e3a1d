#pragma once

#include "core/io/data/table.h"
#include "core/io/files/pending_file.h"

#include <stop_token>

namespace warpfit {

/// Text as a CSV cell: quoted where it must be, and with a leading ' where a spreadsheet would take it for a formula.
[[nodiscard]] std::string csvCell(std::string_view text);

/// Writes a header and the rows, with numbers that read back exactly. Throws OutputError or Cancelled.
void writeCsv(PendingFile& file, const TableRows& rows, int threads = 1, const std::stop_token& stop = {});

/// The same with no header.
void writeCsvRows(PendingFile& file, const TableRows& rows, int threads = 1, const std::stop_token& stop = {});

/// A header and the rows, as a file of their own.
void exportCsv(const std::filesystem::path& path, const TableRows& rows, const std::stop_token& stop = {});

} // namespace warpfit

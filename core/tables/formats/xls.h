#pragma once

#include "core/tables/columns/found_table.h"

#include <filesystem>

namespace warpfit::tables {

/// The tables of a workbook from Excel 97 to 2003, through FreeXL. Throws InputError or Cancelled.
[[nodiscard]] TableFile readXls(const std::filesystem::path& path, Reading reading);

/// In the second process, which tries a workbook before `readXls` opens it, this does not return.
void serveXlsTrialsIfAsked(int argc, char** argv);

} // namespace warpfit::tables

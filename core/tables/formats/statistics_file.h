#pragma once

// The data files of SAS (.sas7bdat and .xpt), SPSS (.sav) and Stata (.dta), through ReadStat.

#include "core/tables/columns/found_table.h"

#include <filesystem>

namespace warpfit::tables {

/// `head` is the file's first bytes.
[[nodiscard]] bool isStatisticsFile(std::string_view head);

/// Its one table. `bytes` are the whole file. Throws InputError or Cancelled.
[[nodiscard]] TableFile readStatisticsFile(const std::filesystem::path& path, std::string_view bytes,
                                           const Reading& reading);

} // namespace warpfit::tables

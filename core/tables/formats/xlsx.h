#pragma once

#include "core/tables/columns/found_table.h"

namespace warpfit::tables {

/// The tables of the sheets of an Excel workbook. Throws InputError or Cancelled.
[[nodiscard]] TableFile readXlsx(std::string_view bytes, Reading reading);

} // namespace warpfit::tables

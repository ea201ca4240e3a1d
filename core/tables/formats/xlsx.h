#pragma once

#include "core/tables/data_table.h"

#include <stop_token>

namespace warpfit::tables {

/// The tables of every sheet of an Excel workbook. Throws InputError.
[[nodiscard]] TableFile readWorkbook(std::string_view bytes, const std::string& source, const ReadOptions& options,
                                     const std::stop_token& stop);

} // namespace warpfit::tables

#pragma once

#include "core/tables/columns/found_table.h"

namespace warpfit::tables {

/// The tables of a text file in any encoding: delimited cells, or JCAMP-DX. `isWhole` is false if the bytes are only
/// the file's start. Throws InputError or Cancelled.
[[nodiscard]] TableFile readText(std::string bytes, bool isWhole, const Reading& reading);

} // namespace warpfit::tables

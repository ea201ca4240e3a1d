#pragma once

// JCAMP-DX, the exchange format of spectrometers (McDonald and Wilks, Applied Spectroscopy 42, 151, 1988).

#include "core/tables/columns/found_table.h"

namespace warpfit::tables {

[[nodiscard]] bool isJcamp(std::string_view text);

/// A table of x and y for each block of data. One that is not XYDATA or XYPOINTS has a problem and no rows. `isWhole`
/// is false if the text is only the file's start. Throws InputError or Cancelled.
[[nodiscard]] std::vector<DataTable> jcampTables(std::string_view text, bool isWhole, const Reading& reading);

} // namespace warpfit::tables

#pragma once

#include "core/tables/columns/found_table.h"

namespace warpfit::tables {

/// Gives each column of times its values: in seconds, or in its header's unit of time. Dates count from the first row.
void settleTimes(FoundTable& found, TimeFormat format);

} // namespace warpfit::tables

#pragma once

#include "core/analyses/power/output/report_tables.h"

namespace warpfit::power {

/// A condition's looks as a protocol states them: their sizes, their thresholds on three scales, and how many trials
/// have stopped by each.
[[nodiscard]] Sheet looksSheet(const Result& result, const Study& study, std::size_t condition);

/// Its planned and mean patients by arm, and what became of each arm.
[[nodiscard]] Sheet armsSheet(const Result& result, const Study& study, std::size_t condition);

} // namespace warpfit::power

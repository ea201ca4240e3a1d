#pragma once

#include "core/io/data/table.h"
#include "core/job/settings/schema.h"

namespace warpfit::curves {

/// `points` values from `from` to `to`, both exactly.
[[nodiscard]] Numbers spaced(double from, double to, int points, bool logarithmic);

/// Reads a list of x, or {from, to, points, log}, as a column for each variable. Throws InputError.
[[nodiscard]] std::vector<Numbers> xValuesOf(const Node& given, const std::string& key, int variables);
/// What that reads, for the form.
[[nodiscard]] Shape xValuesShape();

} // namespace warpfit::curves

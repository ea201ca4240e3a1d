#pragma once

#include "core/io/results/result.h"
#include "core/job/settings/settings.h"

namespace warpfit::localize {

/// The least and the most that a row may have, by column. An open end is infinite.
using SpotFilter = std::map<std::string, std::array<double, 2>>;

/// Throws InputError for a column that the job's model leaves empty.
[[nodiscard]] SpotFilter filterOf(const Settings& settings);

/// The rows that pass; if `onlyOk`, of those whose status is `ok`.
[[nodiscard]] Integers passingRows(const Table& spots, const SpotFilter& filter, bool onlyOk);

} // namespace warpfit::localize

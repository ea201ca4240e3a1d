#pragma once

// The `read` key, of every analysis that takes tables.

#include "core/job/settings/settings.h"
#include "core/tables/read_options.h"

namespace warpfit {

[[nodiscard]] Section readSection();
[[nodiscard]] tables::ReadOptions readOptionsOf(const Settings& settings);

} // namespace warpfit

#pragma once

#include "core/job/settings/schema.h"

namespace warpfit::power {

/// The keys of `analysis: power`.
[[nodiscard]] const Schema& powerSchema();

} // namespace warpfit::power

#pragma once

#include "core/job/settings/schema.h"

namespace warpfit::transform {

/// The keys of `analysis: transform`.
[[nodiscard]] const Schema& transformSchema();

} // namespace warpfit::transform

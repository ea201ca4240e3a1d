#pragma once

#include "core/job/settings/schema.h"

namespace warpfit::curve_fit {

/// The keys of `analysis: curve_fit`.
[[nodiscard]] const Schema& fitSchema();

} // namespace warpfit::curve_fit

#pragma once

#include "core/job/settings/schema.h"

namespace warpfit::curve_fit {

/// The keys of `analysis: curve_fit`.
[[nodiscard]] const Schema& fitSchema();
/// The keys that choose a model, in the job and in an entry of `compare`.
[[nodiscard]] std::vector<Setting> modelSettings();

} // namespace warpfit::curve_fit

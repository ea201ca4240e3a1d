#pragma once

#include "core/job/analysis.h"

namespace warpfit {

/// docs/settings.md: every key of every analysis, from its declaration.
[[nodiscard]] std::string settingsReference(const Workbench& workbench);

} // namespace warpfit

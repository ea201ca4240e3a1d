#pragma once

#include "core/job/settings/schema.h"

namespace warpfit::xpcs {

[[nodiscard]] const Schema& xpcsSchema();

} // namespace warpfit::xpcs

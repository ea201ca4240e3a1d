#pragma once

#include "core/job/schema.h"

namespace warpfit::xpcs {

[[nodiscard]] const Schema& xpcsSchema();

} // namespace warpfit::xpcs

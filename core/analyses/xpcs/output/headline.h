#pragma once

#include "core/base/fact.h"
#include "core/io/results/result.h"

namespace warpfit::xpcs {

[[nodiscard]] Facts xpcsHeadline(const Result& result);

} // namespace warpfit::xpcs

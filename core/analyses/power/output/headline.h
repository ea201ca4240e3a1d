#pragma once

#include "core/base/fact.h"
#include "core/io/results/result.h"

namespace warpfit::power {

/// The answer, in a few lines.
[[nodiscard]] Facts powerHeadline(const Result& result);

} // namespace warpfit::power

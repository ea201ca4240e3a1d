#pragma once

#include "core/base/fact.h"
#include "core/job/settings.h"

namespace warpfit::power {

/// A checked job's design, priors and rules in sentences.
[[nodiscard]] Facts designInWords(const Settings& settings);

} // namespace warpfit::power

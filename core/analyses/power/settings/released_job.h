#pragma once

// The jobs in stored results and networks, written so that they mean today what they meant when they ran.

#include "core/job/settings/document.h"

namespace warpfit::power {

/// What a result's job means, as `job_format` in its summary. Format 1 has no such number.
constexpr int jobFormat = 2;

/// A network's job. A binary one from before there were priors by arm has no priors.effect.
[[nodiscard]] Node withEffectPrior(Node job);

/// The job of a result of format 1, which had other defaults for binary and survival outcomes.
[[nodiscard]] Node fromFirstFormat(Node job);

/// The same for one of its conditions, whose dropout and margins may also be written as is now refused.
[[nodiscard]] Node conditionFromFirstFormat(Node job);

} // namespace warpfit::power

#pragma once

#include "core/analyses/power/trial_types.h"
#include "core/job/settings.h"

namespace warpfit::power {

/// The prior that the job gives at `key`, in units of `unit`, or `fallback`. Throws InputError.
[[nodiscard]] Prior priorOf(const Settings& settings, const std::string& key, Prior fallback, double unit);

/// The value of `priors.sigma: constant(value)`; nothing for `jeffreys`. Throws InputError.
[[nodiscard]] std::optional<double> knownSigmaOf(const Settings& settings);

} // namespace warpfit::power

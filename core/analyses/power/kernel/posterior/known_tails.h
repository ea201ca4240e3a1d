#pragma once

// Without a covariate, a binary trial's probabilities follow from four counts, which many trials share. Each thread of
// the host remembers those that it has found, in a table where a newer entry replaces an older one.

#include "core/math/distributions.h"

namespace warpfit::power {

/// All that decides a probability, down to its rounding.
struct CountKey {
    std::uint64_t priors; ///< `TrialTask::priorIdentity`
    float counts[4];      ///< the patients and events of the two arms
    float margin;
    std::uint16_t isDifference;
    std::uint16_t laneWidth;
};

/// Null if it is not known.
[[nodiscard]] const Tails<float>* recallTails(const CountKey& key);
void rememberTails(const CountKey& key, Tails<float> tails);

} // namespace warpfit::power

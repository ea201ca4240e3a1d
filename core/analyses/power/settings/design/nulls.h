#pragma once

#include "core/analyses/power/settings/design/condition.h"

namespace warpfit::power {

/// A condition whose treatment is useless.
struct Null {
    TrialCondition condition;
    double margin; ///< at which it is, as the job gives that
};

/// The nulls whose largest rate of efficacy is the condition's type I error: one at the weakest margin of each
/// direction. Where all arms are needed, each is judged in turn, except those that are allocated like an earlier one.
/// A difference that would take the treated rate below 0 or above 1 has no null.
[[nodiscard]] std::vector<Null> nullsOf(const TrialCondition& condition);

/// Whether the condition's own rate of efficacy, with futility ignored, is its type I error.
[[nodiscard]] bool isOwnNull(const TrialCondition& condition);

} // namespace warpfit::power

#pragma once

#include "core/analyses/power/tasks/trial_runner.h"

namespace warpfit::power {

struct Calibration {
    /// The greatest, so that the threshold is the lowest. `Look::untested` if no threshold below 1 will do.
    float tail = 0;
    Numbers thresholds; ///< a curve of the rate of efficacy against them
    Numbers rates;
};

/// For each condition, the threshold of its first efficacy criterion, common to all looks, at which at most `alpha` of
/// its trials show efficacy if futility is ignored. Memory does not grow with the trials: they are run twice, to fill a
/// coarse histogram and then a fine one.
[[nodiscard]] std::vector<Calibration> calibrate(std::span<const TrialCondition> conditions, double alpha,
                                                 const RunOptions& options, TrialRunner& runner);

} // namespace warpfit::power

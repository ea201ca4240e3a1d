#pragma once

#include "core/analyses/power/tasks/trial_runner.h"

namespace warpfit::power {

struct Calibration {
    /// The largest tail threshold that holds alpha, which gives the lowest probability threshold. It is
    /// `Look::untested` if no probability threshold below 1 does.
    float tail = 0;
    Numbers thresholds; ///< with `rates`, a curve of the rate of efficacy against the threshold
    Numbers rates;
};

/// For each condition, the threshold of its first efficacy criterion, common to all looks, at which at most `alpha` of
/// its trials show efficacy if futility is ignored. Memory does not grow with the trials: they are run twice, to fill a
/// coarse histogram and then a fine one.
[[nodiscard]] std::vector<Calibration> calibrate(std::span<const TrialCondition> conditions, double alpha,
                                                 const RunOptions& options, TrialRunner& runner);

} // namespace warpfit::power

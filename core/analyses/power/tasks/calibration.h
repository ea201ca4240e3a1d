#pragma once

#include "core/analyses/power/tasks/trial_runner.h"

namespace warpfit::power {

struct Calibration {
    /// The least factor of the calibrated scores that holds alpha. It is infinite if none does.
    double factor = 1;
    Numbers thresholds; ///< with `rates`, a curve of the rate of efficacy against the last calibrated threshold
    Numbers rates;
};

/// For each condition, the factor at which at most `alpha` of its trials show efficacy if futility is ignored. The
/// trials have other random numbers than the job's. Memory does not grow with them: they are run twice, to fill a
/// coarse histogram and then a fine one.
[[nodiscard]] std::vector<Calibration> calibrate(std::span<const TrialCondition> conditions, double alpha,
                                                 const RunOptions& options, TrialRunner& runner);

} // namespace warpfit::power

#pragma once

// A job's `model` and `priors`.

#include "core/analyses/power/settings/design/condition.h"
#include "core/job/settings/settings.h"

namespace warpfit::power {

/// The units and centre that relate the kernels' numbers to the job's.
struct Scales {
    double unit = 1;   ///< of a linear model's outcome; NaN until the data are read, which passes every limit
    double centre = 0; ///< of that outcome
    double covariateUnit = 1;
};

[[nodiscard]] Family familyOf(const Settings& settings);

/// Whether the priors are on each arm's rate or mean, and not on the intercept and the effects.
[[nodiscard]] bool hasArmPriors(const Settings& settings);

/// The prior of "control", "treated", "intercept", "effect", "covariate" or "sigma" as a job would write it, given or
/// not.
[[nodiscard]] std::string priorText(const Settings& settings, const std::string& name);

/// `arms` is 1 for a trial without a control. Throws InputError.
[[nodiscard]] Model modelOf(const Settings& settings, int arms, bool hasCovariate, const Scales& scales);

/// The number in `node`. Throws InputError.
[[nodiscard]] double checkedNumber(const Node& node, const std::string& key, const Range& range);

/// Throws InputError if `value`, on the linear predictor's scale, is too large for single-precision arithmetic.
void checkEffectSize(const Node& node, const std::string& key, double value, const TrialCondition& condition);

/// The forms that the prior of this name, such as effect or sigma, may have.
[[nodiscard]] std::vector<std::string> priorFormsFor(const std::string& name);

} // namespace warpfit::power

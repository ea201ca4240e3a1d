#pragma once

#include "core/analyses/power/settings/design/condition.h"
#include "core/analyses/power/settings/run_spec.h"
#include "core/base/fact.h"
#include "core/job/settings/settings.h"

namespace warpfit::power {

/// A checked job's design, priors and rules in sentences.
[[nodiscard]] Facts designInWords(const Settings& settings);

/// The names that a job gives things, or ordinary ones.
struct TrialLabels {
    explicit TrialLabels(const Settings& settings);

    std::string title; ///< this and the next may be empty
    std::string timeUnit;

    [[nodiscard]] std::string arm(int number, const Model& model) const;

private:
    std::vector<std::string> m_arms;
};

/// The name of the effect's scale, such as "log odds ratio".
[[nodiscard]] std::string effectName(OutcomeKind outcome);

/// The first arm's true effect as a statistician says it: "odds ratio 2.23, rate 30% to 48.8%". Of a design prior, this
/// is the median. Empty for a linear model.
[[nodiscard]] std::string effectInWords(const TrialCondition& condition);

/// A criterion's margin on the scale that the job gives: "hazard ratio 1.3".
[[nodiscard]] std::string marginInWords(const TrialCondition& condition, int criterion);

/// The patients that a prior by arm is worth, by its mean and variance. For a mean, that is at the true sigma.
[[nodiscard]] double effectiveSampleSize(const ArmPrior& prior, Family family);

/// A share as a percentage, such as "79.4%".
[[nodiscard]] std::string percent(double share, int decimals = 1);

/// A threshold as text, with as many digits as its distance from 1 needs. It is rounded up, so that it still holds the
/// type I error that it was calibrated for.
[[nodiscard]] std::string thresholdText(double threshold);

} // namespace warpfit::power

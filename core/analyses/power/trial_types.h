#pragma once

// The plain structs that trial kernels take and return.

#include "core/math/lanes.h"

namespace warpfit::power {

enum class OutcomeModel : std::uint8_t { Continuous, Binary };

/// Student's t, which is normal with infinite degrees of freedom and flat with an infinite scale.
struct Prior {
    float degrees = infinity;
    float location = 0;
    float scale = infinity;

    [[nodiscard]] WARPFIT_KERNEL bool isFlat() const { return scale == infinity; }
    [[nodiscard]] WARPFIT_KERNEL bool isNormal() const { return degrees == infinity; }
};

/// Holds when the posterior probability on the wrong side of the margin is at most `doubt`. That is one minus the
/// job's probability, which a float would round to 1 too soon.
struct Criterion {
    float margin = 0;
    float doubt = 0;
};

constexpr int mostCriteria = 4;

/// Criteria that must all hold. With none, the rule never does.
struct Rule {
    int count = 0;
    Criterion criteria[mostCriteria];
};

/// One condition of a two-arm trial with one look. A continuous outcome is in units of its true sigma.
struct TrialDesign {
    OutcomeModel model = OutcomeModel::Continuous;
    int patients[2] = {}; ///< control, treated
    bool hasCovariate = false;
    bool higherIsBetter = true;
    float intercept = 0;
    float effect = 0;
    float covariate = 0;
    float knownSigma = 0; ///< that the analysis assumes; 0 if it estimates sigma
    Prior interceptPrior;
    Prior effectPrior;
    Prior covariatePrior;
    Rule efficacy;
    Rule futility;

    [[nodiscard]] WARPFIT_KERNEL int total() const { return patients[0] + patients[1]; }
    /// Of a linear model's residuals.
    [[nodiscard]] WARPFIT_KERNEL int residualDegrees() const { return total() - (hasCovariate ? 3 : 2); }
    /// The length of one trial's scratch array.
    [[nodiscard]] WARPFIT_KERNEL int scratchLength() const
    {
        return model == OutcomeModel::Binary && hasCovariate ? total() : 1;
    }
};

/// Consecutive trials of one condition. They must not straddle a multiple of 2³².
struct TrialTask {
    TrialDesign design;
    std::uint64_t seed = 1;
    std::uint64_t firstTrial = 0;
    int count = 0;
};

/// Sums over trials. All are integers, so that the order of adding changes nothing.
struct Tally {
    static constexpr float probabilityUnits = 0x1p22F;

    std::uint64_t efficacy = 0;
    std::uint64_t futility = 0;
    std::uint64_t events = 0;
    std::uint64_t probability = 0; ///< of the first efficacy criterion, in `probabilityUnits`

    WARPFIT_KERNEL Tally& operator+=(const Tally& other)
    {
        efficacy += other.efficacy;
        futility += other.futility;
        events += other.events;
        probability += other.probability;
        return *this;
    }
};

} // namespace warpfit::power

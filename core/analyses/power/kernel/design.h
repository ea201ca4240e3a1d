#pragma once

// One condition of a trial, as plain structs that kernels can read. To keep numbers well scaled for single precision, a
// linear model's outcome is in a unit near its sigma, and time is in mean gaps between patients.

#include "core/math/launch_budget.h"

namespace warpfit::power {

constexpr int maxArms = 6;
constexpr int maxEffects = maxArms - 1;
constexpr int maxLooks = 50;
constexpr int maxCriteria = 4; ///< of each rule
constexpr int maxMargins = 2 * maxCriteria;

/// Student's t, which is normal with infinite degrees of freedom and flat with an infinite scale.
struct Prior {
    float degrees = infinity;
    float location = 0;
    float scale = infinity;

    [[nodiscard]] WARPFIT_HOST_DEVICE bool isFlat() const { return scale == infinity; }
    [[nodiscard]] WARPFIT_HOST_DEVICE bool isNormal() const { return degrees == infinity; }
    bool operator==(const Prior&) const = default;
};

enum class Family : std::uint8_t { Linear, Logistic, Exponential };

enum class SigmaPrior : std::uint8_t {
    Jeffreys,
    Known,   ///< sigma is the location of `Model::sigma`
    Density, ///< the part of `Model::sigma` above 0
};

/// What the analysis assumes.
struct Model {
    Family family = Family::Linear;
    int arms = 2;
    bool hasCovariate = false;
    SigmaPrior sigmaPrior = SigmaPrior::Jeffreys;
    Prior intercept;
    Prior covariate;
    Prior effect;
    Prior sigma;

    [[nodiscard]] WARPFIT_HOST_DEVICE int effects() const { return arms - 1; }
    [[nodiscard]] WARPFIT_HOST_DEVICE bool estimatesSigma() const
    {
        return family == Family::Linear && sigmaPrior != SigmaPrior::Known;
    }
    /// Whether the likelihood needs each patient, and not just sums.
    [[nodiscard]] WARPFIT_HOST_DEVICE bool keepsCovariates() const
    {
        return family == Family::Logistic && hasCovariate;
    }
    /// Whether the other parameters integrate out and leave each effect with a Student t likelihood.
    [[nodiscard]] WARPFIT_HOST_DEVICE bool isStudent() const
    {
        return family == Family::Linear && intercept.isFlat() && (!hasCovariate || covariate.isFlat()) &&
               (arms == 2 || effect.isFlat()) && (sigmaPrior != SigmaPrior::Density || sigma.isFlat());
    }
};

enum class Distribution : std::uint8_t { Fixed, Normal, Student, Uniform, LogNormal, Gamma, Beta, LogUniform };

/// The transformation from the scale on which a job gives a number to that of the linear predictor.
enum class Link : std::uint8_t { Identity, Log, Logit, MedianToLogHazard };

/// A true value, or the design prior that it is drawn from.
struct Quantity {
    Distribution distribution = Distribution::Fixed;
    Link link = Link::Identity; ///< applied to draws
    float a = 0;                ///< a, b and c are the distribution's arguments; a is the value if fixed
    float b = 0;
    float c = 0;
    float scale = 1; ///< multiplies draws under the identity link
};

struct Truth {
    Quantity intercept;
    Quantity covariate;
    Quantity sigma{.a = 1};
    Quantity effects[maxEffects];
    bool sharesEffect = true;      ///< one draw serves all treated arms
    bool effectsAreLevels = false; ///< `effects` are the arms' levels, so the intercept must be subtracted
};

enum class Accrual : std::uint8_t { Uniform, Poisson, Ramp };
enum class LookUnit : std::uint8_t { Patients, Events, Time };

/// A trial's size, accrual, allocation and dropout.
struct TrialSchedule {
    int patients = 0;
    int looks = 1;
    LookUnit lookUnit = LookUnit::Patients;
    Accrual accrual = Accrual::Uniform;
    bool isBlocked = true;
    bool isFixed = true; ///< the same in every trial, and written into its looks
    std::int64_t weights[maxArms] = {};
    float gap = 1; ///< the mean time between patients, in the job's unit
    float followUp = 0;
    float lossHazard = 0; ///< of dropout: per gap for survival, otherwise per follow-up period
};

struct Look {
    static constexpr float untested = -1;

    float target = 0; ///< patients, events or time
    /// A criterion holds when the posterior probability on the wrong side of its margin is at most this. That is one
    /// minus the job's probability, which a float would round to 1 too soon.
    float tailThresholds[maxMargins] = {};

    // These are set only if the schedule is fixed.
    bool takesPlace = true;
    float patients[maxArms] = {};
    float enrolled = 0;
    float time = 0;
};

/// Criteria are numbered through both rules, efficacy's first.
struct Rules {
    int efficacyCount = 1;
    int futilityCount = 0;
    bool higherIsBetter = true;
    bool needsAllArms = false;
    int marginCount = 1;
    float margins[maxMargins] = {}; ///< distinct
    std::uint8_t marginOf[maxMargins] = {};

    [[nodiscard]] WARPFIT_HOST_DEVICE int criteria() const { return efficacyCount + futilityCount; }
};

/// Everything about a condition except its looks, of which there are `schedule.looks`.
struct Design {
    Model model;
    Truth truth;
    TrialSchedule schedule;
    Rules rules;
};

} // namespace warpfit::power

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
constexpr int maxComponents = 4; ///< of a prior that is a mixture
constexpr int maxPeriods = 12;   ///< of accrual, and of the hazards

/// Student's t, which is normal with infinite degrees of freedom and flat with an infinite scale.
struct Prior {
    float degrees = infinity;
    float location = 0;
    float scale = infinity;

    [[nodiscard]] WARPFIT_HOST_DEVICE bool isFlat() const { return scale == infinity; }
    [[nodiscard]] WARPFIT_HOST_DEVICE bool isNormal() const { return degrees == infinity; }
    bool operator==(const Prior&) const = default;
};

/// The prior of an arm's rate, as a mixture of beta(a, b), or of its mean, as one of normal(a, b).
struct ArmPrior {
    struct Component {
        float weight = 1;
        float a = 0;
        float b = infinity; ///< which makes a normal flat
        /// The log of the weight times a beta's density on the log odds, at the log odds of (a + ½)/(a + b + 1).
        float logHeight = 0;
    };

    int count = 1;
    Component components[maxComponents]; ///< the heaviest first
};

enum class Family : std::uint8_t { Linear, Logistic, Exponential, Cox };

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
    bool hasArmPriors = false; ///< if so, the intercept and the effects are flat
    /// A single arm is arm 1, beside a control without patients. Its effect is its own log odds.
    bool hasControl = true;
    ArmPrior control;
    ArmPrior treated;

    [[nodiscard]] WARPFIT_HOST_DEVICE const ArmPrior& priorOf(int arm) const { return arm == 0 ? control : treated; }
    [[nodiscard]] WARPFIT_HOST_DEVICE bool isSurvival() const
    {
        return family == Family::Exponential || family == Family::Cox;
    }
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
        return family == Family::Linear && !hasArmPriors && intercept.isFlat() &&
               (!hasCovariate || covariate.isFlat()) && (arms == 2 || effect.isFlat()) &&
               (sigmaPrior != SigmaPrior::Density || sigma.isFlat());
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

/// How the controls' hazard, and the hazard ratio, change with the time since entry. That is in the job's unit.
struct SurvivalShape {
    float weibull = 1;
    float cured = 0;
    float hazardFactor = 1; ///< of all arms
    int periods = 1;
    bool hasHazards = false; ///< if so, they take the place of the intercept and the Weibull shape
    float starts[maxPeriods] = {};
    float hazards[maxPeriods] = {};
    float logRatios[maxPeriods] = {}; ///< which add to the effect

    [[nodiscard]] WARPFIT_HOST_DEVICE bool isExponential() const
    {
        return weibull == 1 && cured == 0 && periods == 1 && !hasHazards;
    }
};

/// What the numbers in `Truth::effects` are.
enum class EffectForm : std::uint8_t { Effect, Level, RateDifference };

struct Truth {
    Quantity intercept;
    Quantity covariate;
    Quantity sigma{.a = 1};
    Quantity effects[maxEffects];
    bool sharesEffect = true; ///< one draw serves all treated arms
    EffectForm form = EffectForm::Effect;
    float effectPerLevel = 1; ///< the Weibull shape, where the levels come from medians
    float shift = 0;          ///< moves the intercept, and leaves the effects as they are
    SurvivalShape survival;
};

enum class Accrual : std::uint8_t { Uniform, Poisson, Ramp };
enum class LookUnit : std::uint8_t { Patients, Events, Time };

/// From `time` on, when `patients` are due, they enter `pace` apart.
struct AccrualPeriod {
    float time = 0;
    float patients = 0;
    float pace = 1;
};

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
    int periodCount = 1;
    AccrualPeriod periods[maxPeriods];

    /// The time by which so many patients are due.
    template <class V>
    [[nodiscard]] WARPFIT_HOST_DEVICE V timeOf(V due) const
    {
        V time = accrual == Accrual::Ramp ? sqrt(V(static_cast<float>(patients)) * due)
                                          : fma(due, V(periods[0].pace), V(periods[0].time));
        for (int i = 1; i < periodCount; ++i)
            time = select(due >= V(periods[i].patients),
                          fma(due - V(periods[i].patients), V(periods[i].pace), V(periods[i].time)), time);
        return time;
    }

    /// The inverse of `timeOf`, which is not limited to the trial's size.
    template <class V>
    [[nodiscard]] WARPFIT_HOST_DEVICE V dueBy(V time) const
    {
        V due = accrual == Accrual::Ramp ? time * time / V(static_cast<float>(patients)) : V(0.0F);
        for (int i = 0; i < periodCount && accrual != Accrual::Ramp; ++i) {
            const V last(i + 1 < periodCount ? periods[i + 1].patients : infinity);
            due = select(time > V(periods[i].time),
                         min(V(periods[i].patients) + (time - V(periods[i].time)) / V(periods[i].pace), last), due);
        }
        return due;
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE float share(int arm) const
    {
        std::int64_t total = 0;
        for (const std::int64_t weight : weights)
            total += weight;
        return static_cast<float>(weights[arm]) / static_cast<float>(total);
    }
};

struct Look {
    static constexpr float untested = -1;

    float target = 0; ///< patients, events or time
    /// A criterion holds when the posterior probability on the wrong side of its margin is at most this. That is one
    /// minus the job's probability, which a float would round to 1 too soon.
    float tailThresholds[maxMargins] = {};
    /// The normal scores of the efficacy thresholds that a calibration multiplies, and 0 for the others.
    float calibratedScores[maxCriteria] = {};
    float futileBelow = untested; ///< this and the next are predictive probabilities
    float stopsAccrualAbove = 2;

    // These are set only if the schedule is fixed.
    bool takesPlace = true;
    float patients[maxArms] = {};
    float enrolled = 0;
    float time = 0;
};

/// A value of the effect, or of the treated rate less the control's.
struct Margin {
    float value = 0;
    bool isDifference = false;
};

/// How the arms change after a look.
struct Adaptation {
    enum class Kind : std::uint8_t { None, KeepBest, DropFutile, ByProbability };

    Kind kind = Kind::None;
    int kept = 1;
    int look = 0; ///< at which the best are kept
    float minShare = 0;
};

/// Criteria are numbered through both rules, efficacy's first.
struct Rules {
    static constexpr int allEffects = -1;

    int efficacyCount = 1;
    int futilityCount = 0;
    bool needsAllArms = false;
    int judgedEffect = allEffects; ///< a null of `needsAllArms` counts the other arms as having passed
    bool predictsFutility = false; ///< which must then hold, beside the criteria
    bool stopsAccrual = false;
    int marginCount = 1;
    Margin margins[maxMargins]; ///< distinct
    std::uint8_t marginOf[maxMargins] = {};
    bool isHigherBetter[maxMargins] = {true};
    Adaptation adaptation;

    [[nodiscard]] WARPFIT_HOST_DEVICE int criteria() const { return efficacyCount + futilityCount; }
    [[nodiscard]] WARPFIT_HOST_DEVICE bool hasFutility() const { return futilityCount > 0 || predictsFutility; }
    [[nodiscard]] WARPFIT_HOST_DEVICE bool predicts() const { return predictsFutility || stopsAccrual; }
    /// Whether a look can change who is enrolled after it.
    [[nodiscard]] WARPFIT_HOST_DEVICE bool changesEnrolment() const
    {
        return stopsAccrual || adaptation.kind != Adaptation::Kind::None;
    }
    [[nodiscard]] WARPFIT_HOST_DEVICE bool isAdaptive() const { return predictsFutility || changesEnrolment(); }
    /// Whether the side of a criterion's margin that speaks against it is the upper one.
    [[nodiscard]] WARPFIT_HOST_DEVICE bool failsAbove(int criterion) const
    {
        return (criterion < efficacyCount) != isHigherBetter[criterion];
    }
};

/// Everything about a condition except its looks, of which there are `schedule.looks`.
struct Design {
    Model model;
    Truth truth;
    TrialSchedule schedule;
    Rules rules;
};

} // namespace warpfit::power

#pragma once

// The description of a kernel's work, and the layout of the plain arrays in which it returns its results.

#include "core/analyses/power/kernel/sufficient_statistics.h"
#include "core/solvers/nuts.h"

namespace warpfit::power {

/// How posteriors are found.
enum class Method : std::uint8_t {
    Student, ///< the closed forms of a model that `isStudent`
    General, ///< deterministic, for any other model
    ByArm,   ///< the same for a model that `hasArmPriors`
    Sampled,
    Neural,
    Example, ///< none: the trials are for a network's training or calibration
};

/// The numbers that describe one trial at one look. The probabilities and summaries follow them.
enum Field : std::uint8_t { State, Analysed, Enrolled, Events, Dropped, Time, TrueEffect, FirstProbability };

/// Values of `State`.
constexpr float lookNotHeld = 0;
constexpr float lookNotAnalysed = 1;
constexpr float lookAnalysed = 2;

/// Whose outcomes a predictive probability of efficacy counts on.
enum class Prediction : std::uint8_t { AllPatients, ThoseEnrolled };

struct RecordLayout {
    static constexpr int longest =
        FirstProbability + maxEffects * (2 * maxMargins + Summary<float>::size) + 2 + maxArms;

    int effects = 1;
    int margins = 1;
    int summaries = 0; ///< the number of effects, from the first, that have a summary
    bool hasPredictions = false;
    bool hasArmSizes = false;

    [[nodiscard]] WARPFIT_HOST_DEVICE int probability(int margin, int effect, bool above) const
    {
        return FirstProbability + 2 * (margin * effects + effect) + (above ? 1 : 0);
    }
    [[nodiscard]] WARPFIT_HOST_DEVICE int prediction(Prediction kind) const
    {
        return probability(margins, 0, false) + static_cast<int>(kind);
    }
    [[nodiscard]] WARPFIT_HOST_DEVICE int armSize(int arm) const
    {
        return probability(margins, 0, false) + (hasPredictions ? 2 : 0) + arm;
    }
    [[nodiscard]] WARPFIT_HOST_DEVICE int summary(int effect) const
    {
        return armSize(hasArmSizes ? effects + 1 : 0) + Summary<float>::size * effect;
    }
    [[nodiscard]] WARPFIT_HOST_DEVICE int length() const { return summary(summaries); }
};

/// Sums over trials, taken at the look that decides each. All are integers, so the order of addition does not matter.
enum class Sum : std::uint8_t {
    Nonbinding,
    Patients,
    PatientSquares,
    Enrolled,
    Events,
    Dropped,
    Duration,
    Short,
    Skipped,
    Judged, ///< the trials with a posterior at that look; the next sums are over these
    Probability,
    Covered,
    Unbounded, ///< those whose posterior has no SD
    TrueEffect,
    Divergences,
    Summary, ///< the first of the five sums of a `Summary`
    FirstLook = Summary + power::Summary<float>::size,
};

/// The sums that are kept for each look. They are stored after those of `Sum`.
enum class LookSum : std::uint8_t { Settled, Efficacy, Futility, StopAccrual, Held, Patients, Events, Time, Count };

/// Those for each arm, which come last.
enum class ArmSum : std::uint8_t { Efficacy, Dropped, Patients, Count };

WARPFIT_HOST_DEVICE constexpr int sumIndex(Sum sum)
{
    return static_cast<int>(sum);
}
WARPFIT_HOST_DEVICE constexpr int sumIndex(int look, LookSum sum = LookSum::Settled)
{
    return sumIndex(Sum::FirstLook) + look * static_cast<int>(LookSum::Count) + static_cast<int>(sum);
}

WARPFIT_HOST_DEVICE constexpr int sumIndex(int looks, int arm, ArmSum sum = ArmSum::Efficacy)
{
    return sumIndex(looks) + arm * static_cast<int>(ArmSum::Count) + static_cast<int>(sum);
}

/// The fixed-point scales in which probabilities and effects are summed.
constexpr float probabilityUnits = 0x1p20F;
constexpr float effectUnits = 0x1p22F;

/// Counts of trials by a whole number, in bins 2^`shift` wide from `first`. Those outside go to the end bins.
struct Histogram {
    enum class Of : std::uint8_t {
        Nothing,
        Patients, ///< analysed at the deciding look
        /// The bits of `ratioUnit` over the largest factor of the calibrated scores at which the trial would show
        /// efficacy. No trial then stops for it.
        ScoreRatio,
    };
    static constexpr int maxBins = 4096;
    static constexpr float ratioUnit = 0x1p-20F;

    Of of = Of::Nothing;
    int bins = 0;
    int first = 0;
    int shift = 0;
};

/// Where each part of a trial's scratch array begins.
struct ScratchLayout {
    int covariates[maxArms] = {}; ///< the enrolment's arrays come before them
    int riskSets = 0;
    int odds = 0;       ///< or the survival times that are being sorted
    int posterior = 0;  ///< tables or draws
    int prediction = 0; ///< tables or risk sets
    int length = 0;
};

/// Consecutive trials of one condition, which must not straddle a multiple of 2³²; or one set of real data.
struct TrialTask {
    Design design;
    Method method = Method::General;
    SamplerOptions sampler;
    RecordLayout record;
    ScratchLayout scratch;
    Histogram histogram;
    float timeUnits = 1; ///< the fixed-point scale in which times are summed
    bool keepsRecords = false;
    bool keepsDraws = false;
    bool isGiven = false;
    SufficientStatistics<float> given{};
    Outlook<float> givenOutlook{};
    int givenCount = 0;  ///< of the numbers that the scratch array starts with
    int minPatients = 0; ///< of a training example; the maximum is `design.schedule.patients`
    int exampleLength = 0;
    std::uint64_t priorIdentity = 0; ///< a hash of the priors by arm
    std::uint64_t seed = 1;
    std::uint64_t firstTrial = 0;
    int count = 0;

    // The task's offsets in the arrays of its batch.
    std::int64_t firstLook = 0;
    std::int64_t firstGiven = 0;
    std::int64_t firstSum = 0;
    std::int64_t firstValue = 0;

    [[nodiscard]] WARPFIT_HOST_DEVICE int sumCount() const
    {
        return sumIndex(design.schedule.looks, design.model.arms);
    }
    [[nodiscard]] WARPFIT_HOST_DEVICE int drawsPerEffect() const { return sampler.chains * sampler.draws; }
    [[nodiscard]] std::int64_t valueCount() const
    {
        return std::int64_t{count} * design.schedule.looks * valuesPerLook();
    }
    /// A task for some of these trials. It adds to the same sums, and writes to those trials' places among the values.
    [[nodiscard]] TrialTask part(int first, int trials) const
    {
        TrialTask some = *this;
        some.count = trials;
        some.firstTrial += first;
        some.firstValue += std::int64_t{first} * design.schedule.looks * valuesPerLook();
        return some;
    }
    /// The number of values kept of a trial at a look: a training example, or the record and then each effect's draws,
    /// ordered by chain.
    [[nodiscard]] WARPFIT_HOST_DEVICE int valuesPerLook() const
    {
        return exampleLength + (keepsRecords ? record.length() : 0) +
               (keepsDraws ? record.effects * drawsPerEffect() : 0);
    }
};

/// A batch's arrays, on the device that computes it.
struct TrialArrays {
    const Look* looks = nullptr;
    const float* given = nullptr;
    std::int64_t* sums = nullptr;  ///< each task's sums and then its histogram; initially zero
    float* values = nullptr;       ///< by task, trial and look
    const void* network = nullptr; ///< a `Network` with the kernel's weight type
    /// If set, a long computation asks it now and then whether to give up.
    bool (*isStopped)(const void* stop) = nullptr;
    const void* stop = nullptr;
};

/// Copies `count` values from each lane to the output of the task's trials from number `first` on, at `offset` within
/// each trial's values.
template <class V>
WARPFIT_NOINLINE void keepValues(const TrialTask& task, const TrialArrays& arrays, int first, Strided<V> values,
                                 int count, int offset)
{
    const std::int64_t perTrial = std::int64_t{task.design.schedule.looks} * task.valuesPerLook();
    spend(count, 30);
    for (int i = 0; i < count; ++i) {
        const LaneValues<V> each(values[i]);
        for (int lane = 0; lane < Lanes<V>::width && first + lane < task.count; ++lane)
            arrays.values[task.firstValue + perTrial * (first + lane) + offset + i] = each.lane[lane];
    }
}

} // namespace warpfit::power

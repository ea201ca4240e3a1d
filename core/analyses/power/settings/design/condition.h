#pragma once

#include "core/analyses/power/kernel/sufficient_statistics.h"
#include "core/io/data/table.h"

#include <array>
#include <optional>
#include <vector>

namespace warpfit::power {

/// A real trial, as the kernels take it.
struct GivenData {
    SufficientStatistics<float> statistics{};
    std::vector<float> scratch; ///< what the kernel's scratch array starts with
    Outlook<float> outlook{};
    std::uint64_t number = 0; ///< which keys its sampler's random numbers
};

/// A criterion's margin as the job gives it.
struct Criterion {
    enum class Scale : std::uint8_t { Margin, Ratio, Difference, Rate }; ///< in the order of `scaleKeys`

    Scale scale = Scale::Margin;
    double given = 0;
};

inline constexpr std::array scaleKeys{"margin", "ratio", "difference", "rate"};

/// A Margin in the job's unit.
struct JobMargin {
    double value = 0;
    bool isDifference = false;

    auto operator<=>(const JobMargin&) const = default;
};

/// One design with one truth, or one set of real data.
struct TrialCondition {
    Design design;
    std::vector<Look> looks;
    std::optional<GivenData> given;
    double unit = 1; ///< the design's unit of effect, expressed in the job's unit
    double rate = 0; ///< of accrual; 0 if the job has none, and so no times
    std::vector<Criterion> criteria;
    std::vector<JobMargin> margins;  ///< those of the rules
    std::vector<Numbers> thresholds; ///< by criterion and look; NaN where it is not tested
    double factor = 1;               ///< by which a calibration has multiplied the scores of thresholds
    bool hasControlPrior = false;    ///< one that the job gives
    double typicalIntercept = 0;     ///< the median of its design prior, in the design's unit
    double typicalEffect = 0;        ///< the same for the first treated arm's effect, in the last period

    /// Makes the calibrated thresholds those of their scores times `newFactor`. If that is infinite, they never hold.
    void calibrate(double newFactor);
    /// The effect that is at a criterion's margin, for the typical control.
    [[nodiscard]] double effectAt(int criterion) const;
    /// For each direction that efficacy uses, a criterion whose margin is the easiest to pass.
    [[nodiscard]] std::vector<int> weakestCriteria() const;
    /// Whether every arm's true effect is at one of those margins.
    [[nodiscard]] bool isNull() const;
    [[nodiscard]] TrialCondition withoutFutility() const;
    /// The share of patients that the arm is meant to get.
    [[nodiscard]] double share(int arm) const;
    /// The approximate standard error of the first effect at the final look, in the design's unit.
    [[nodiscard]] double finalError() const;
};

} // namespace warpfit::power

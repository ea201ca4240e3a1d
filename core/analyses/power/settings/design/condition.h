#pragma once

#include "core/analyses/power/kernel/sufficient_statistics.h"
#include "core/io/data/table.h"

#include <optional>
#include <vector>

namespace warpfit::power {

/// A real trial, as the kernels take it.
struct GivenData {
    SufficientStatistics<float> statistics{};
    std::vector<float> covariates; ///< arm by arm
    std::uint64_t number = 0;      ///< which keys its sampler's random numbers
};

/// One design with one truth, or one set of real data.
struct TrialCondition {
    Design design;
    std::vector<Look> looks;
    std::optional<GivenData> given;
    double unit = 1;                 ///< the design's unit of effect, expressed in the job's unit
    double rate = 0;                 ///< of accrual; 0 if the job has none, and so no times
    Numbers margins;                 ///< those of the rules, in the job's unit
    std::vector<Numbers> thresholds; ///< by criterion and look; NaN where it is not tested
    double typicalIntercept = 0;     ///< the median of its design prior, in the design's unit
    double typicalEffect = 0;        ///< the same for the first treated arm's effect

    /// Gives the first efficacy criterion this tail threshold at every look.
    void setTail(float tail);
    /// This condition with every arm's true effect at the first efficacy margin.
    [[nodiscard]] TrialCondition underNull() const;
    [[nodiscard]] bool isNull() const;
    /// The share of patients that the arm is meant to get.
    [[nodiscard]] double share(int arm) const;
    /// The approximate standard error of the first effect at the final look, in the design's unit.
    [[nodiscard]] double finalError() const;
};

} // namespace warpfit::power

#pragma once

#include "core/analyses/power/trial_types.h"
#include "core/job/settings.h"

namespace warpfit::power {

/// One combination of a grid's values.
struct TrialCondition {
    TrialDesign design;
    double threshold = 0;            ///< of the first efficacy criterion
    std::vector<std::size_t> choice; ///< which value of each grid key

    /// False with an empty arm, or too few patients for the model: such a trial decides nothing.
    [[nodiscard]] bool canBeAnalysed() const;
    /// Whether the effect prior's scale is under a quarter of the effect's standard error.
    [[nodiscard]] bool priorDominates() const;
};

/// The conditions of a job, the grid's last key varying fastest. Throws InputError if any is bad.
[[nodiscard]] std::vector<TrialCondition> conditionsOf(const Settings& settings);

} // namespace warpfit::power

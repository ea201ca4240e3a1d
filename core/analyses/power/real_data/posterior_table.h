#pragma once

#include "core/analyses/power/input/data_sums.h"
#include "core/analyses/power/kernel/task.h"
#include "core/analyses/power/settings/design/condition.h"
#include "core/io/data/row_table.h"
#include "core/solvers/draw_summary.h"

namespace warpfit::power {

/// What was found of one data set.
struct AnalysedSet {
    const DataSet* set;
    DataSums sums;
    TrialCondition plan;
    RecordLayout layout;
    std::vector<float> record;            ///< empty if it has no posterior
    std::vector<DrawSummary> diagnostics; ///< of each effect, if it was sampled
};

/// A row for each treated arm of each. The verdicts are those of `look`, from 0.
[[nodiscard]] Table posteriorTable(const std::vector<AnalysedSet>& sets, std::optional<int> look, bool hasPredictions);

} // namespace warpfit::power

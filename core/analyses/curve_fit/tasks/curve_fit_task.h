#pragma once

#include "core/analyses/curve_fit/kernel/interface.h"
#include "core/analyses/curve_fit/settings/fit_spec.h"
#include "core/job/task.h"

namespace warpfit::curve_fit {

constexpr const char* bandsFileName = "bands.csv";
constexpr const char* comparisonFileName = "comparison.csv";

/// Fits the model to each curve by least squares, and then samples its posterior if the job asks for that.
class CurveFitTask final : public TaskOf<CurveFitSpec, CurveKernels> {
public:
    using TaskOf::TaskOf;

    [[nodiscard]] AnalysisOutput run(RunContext& context) const override;
    [[nodiscard]] std::vector<std::string> extraFiles() const override;
};

} // namespace warpfit::curve_fit

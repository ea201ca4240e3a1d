#pragma once

#include "core/analyses/power/kernel/interface.h"
#include "core/analyses/power/settings/real_data_spec.h"
#include "core/job/task.h"

namespace warpfit::power {

/// Finds the posteriors of real trials, by the kernels that simulation uses.
class RealDataTask final : public TaskOf<RealDataSpec, TrialKernels> {
public:
    using TaskOf::TaskOf;

    [[nodiscard]] AnalysisOutput run(RunContext& context) const override;
    [[nodiscard]] std::vector<std::string> extraFiles() const override;
};

} // namespace warpfit::power

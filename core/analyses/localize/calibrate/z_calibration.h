#pragma once

#include "core/analyses/localize/kernel/interface.h"
#include "core/analyses/localize/settings/task_specs.h"
#include "core/base/fact.h"
#include "core/job/task.h"

namespace warpfit::localize {

/// Finds the astigmatic model's curves from a stack through the focus of some beads.
class ZCalibrationTask final : public TaskOf<ZCalibrationSpec, SpotKernels> {
public:
    using TaskOf::TaskOf;

    [[nodiscard]] AnalysisOutput run(RunContext& context) const override;
    [[nodiscard]] std::vector<std::string> extraFiles() const override;
};

/// The spec that finds the beads of such a stack and fits their widths. It reads the stack's header.
[[nodiscard]] SpotSpec beadFittingSpec(SpotSpec spec);

[[nodiscard]] Facts calibrationHeadline(const Json& summary);

} // namespace warpfit::localize

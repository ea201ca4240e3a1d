#pragma once

#include "core/analyses/transform/settings/transform_spec.h"
#include "core/job/task.h"

namespace warpfit::transform {

/// Takes the curves through the steps, and again with noise added if the job asks for y_sd.
class TransformTask final : public TaskOf<TransformSpec, dsp::SignalKernels> {
public:
    using TaskOf::TaskOf;

    [[nodiscard]] AnalysisOutput run(RunContext& context) const override;
    [[nodiscard]] std::vector<std::string> extraFiles() const override;
};

} // namespace warpfit::transform

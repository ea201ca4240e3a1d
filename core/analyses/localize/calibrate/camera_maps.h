#pragma once

#include "core/analyses/localize/kernel/interface.h"
#include "core/analyses/localize/settings/task_specs.h"
#include "core/base/fact.h"
#include "core/job/task.h"

namespace warpfit::localize {

/// Measures each pixel's offset and variance from dark frames, and its gain from how the variance grows with light
/// (Huang et al. 2013). The result has them as the arrays `offset_adu`, `variance_adu2` and `adu_per_electron`.
class CameraCalibrationTask final : public TaskOf<CameraCalibrationSpec, SpotKernels> {
public:
    using TaskOf::TaskOf;

    [[nodiscard]] AnalysisOutput run(RunContext& context) const override;
    [[nodiscard]] std::vector<std::string> extraFiles() const override;
};

[[nodiscard]] Facts cameraHeadline(const Json& summary);

} // namespace warpfit::localize

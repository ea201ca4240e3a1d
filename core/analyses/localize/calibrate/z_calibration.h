#pragma once

#include "core/analyses/localize/kernel/interface.h"
#include "core/analyses/localize/settings/task_specs.h"
#include "core/base/fact.h"
#include "core/job/task.h"

namespace warpfit::localize {

/// Finds the astigmatic model's curves and the spline PSF, from stacks through the focus of some beads.
class ZCalibrationTask final : public TaskOf<ZCalibrationSpec, SpotKernels> {
public:
    using TaskOf::TaskOf;

    [[nodiscard]] AnalysisOutput run(RunContext& context) const override;
    [[nodiscard]] std::vector<std::string> extraFiles() const override;
};

struct ZCalibration {
    AnalysisOutput output;
    PsfSpec spline; ///< as a job that names its psf.h5 would have it
};

/// That task's work. Throws InputError, DeviceError or Cancelled.
[[nodiscard]] ZCalibration calibrateZ(const ZCalibrationSpec& spec, const SpotFactories& kernels, RunContext& context);

/// The spec that finds the beads of such a stack and fits their widths. It reads the stack's header.
[[nodiscard]] SpotSpec beadFittingSpec(SpotSpec spec);

[[nodiscard]] Facts calibrationHeadline(const Json& summary);

} // namespace warpfit::localize

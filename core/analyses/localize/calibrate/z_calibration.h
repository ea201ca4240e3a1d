#pragma once

#include "core/analyses/localize/kernel/interface.h"
#include "core/job/analysis.h"

namespace warpfit::localize {

constexpr const char* calibrationFileName = "astigmatism.yaml";

/// The job that finds the beads of such a stack and fits their widths. It reads the stack's header.
[[nodiscard]] Settings beadFittingJob(const Settings& settings);

/// `task: calibrate_z`: the astigmatic model's curves, from a stack through the focus of some beads.
[[nodiscard]] AnalysisOutput calibrateZ(const Settings& settings, const SpotFactories& kernels, Dispatcher& dispatcher);

[[nodiscard]] Facts calibrationHeadline(const Json& summary);

/// The job with the numbers in its `psf.calibration`, if it has one, as psf.astigmatism. Adds that file to `inputs`.
[[nodiscard]] Settings withCalibration(const Settings& settings, std::vector<InputRecord>& inputs);

} // namespace warpfit::localize

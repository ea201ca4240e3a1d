#pragma once

#include "core/analyses/localize/calibrate/z_calibration.h"
#include "core/analyses/localize/simulation/simulator.h"

namespace warpfit::localize {

/// Calibrates z on the CPU, from the `beadStack` of these optics. Their camera must count photons.
[[nodiscard]] ZCalibration simulatedCalibration(const Optics& optics, const std::stop_token& stop = {});

} // namespace warpfit::localize

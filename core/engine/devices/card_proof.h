#pragma once

#include "core/engine/devices/hardware.h"
#include "core/engine/stage.h"

#include <stop_token>

namespace warpfit {

/// Computes a sample on the card and on the CPU. Throws DeviceError if they disagree, and returns false if the sample
/// was inconclusive. A success is recorded in `history`, along with the sample's timings.
[[nodiscard]] bool proveKernel(const KernelSample& sample, const StagePlan& plan, Engine& engine, const GpuInfo& card,
                               DeviceHistory& history, const std::stop_token& stop);

} // namespace warpfit

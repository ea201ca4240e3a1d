#pragma once

#include "core/engine/hardware.h"
#include "core/engine/performance.h"
#include "core/engine/stage.h"

namespace warpfit {

struct DeviceChoice {
    std::optional<int> gpuIndex; ///< nothing for the CPU
    std::string reason;
    std::vector<std::string> warnings;
};

/// The device that the job demands or, under `auto`, the one expected to finish first.
/// Throws DeviceError if a demanded GPU is missing and there is no leave to fall back.
[[nodiscard]] DeviceChoice chooseDevice(const StagePlan& plan, const Performance& performance, GpuRuntime& gpus);

} // namespace warpfit

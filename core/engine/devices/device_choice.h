#pragma once

#include "core/engine/devices/hardware.h"
#include "core/engine/performance.h"
#include "core/engine/sharing/peers.h"
#include "core/engine/stage.h"

namespace warpfit {

struct DeviceChoice {
    std::vector<GpuInfo> cards; ///< none for the CPU
    std::string reason;
    std::vector<std::string> warnings;
};

/// The devices that the job demands or, under `auto`, those expected to finish first. The ranks on a machine divide its
/// cards among them. Throws DeviceError if a demanded GPU is missing and the job does not allow falling back to the
/// CPU.
[[nodiscard]] DeviceChoice chooseDevice(const StagePlan& plan, const Performance& performance, GpuRuntime& gpus,
                                        const RankInfo& rankInfo);

} // namespace warpfit

#pragma once

// The parts of the module, which gpu/module.h describes.

#include "gpu/module.h"

namespace warpfit::gpu {

[[nodiscard]] std::unique_ptr<GpuRuntime> makeCudaRuntime();

[[nodiscard]] std::unique_ptr<localize::SpotKernels> makeSpotKernels(Slot& slot,
                                                                     std::unique_ptr<localize::SpotKernels> onCpu);
[[nodiscard]] std::unique_ptr<power::TrialKernels> makeTrialKernels(Slot& slot,
                                                                    std::unique_ptr<power::TrialKernels> onCpu);
[[nodiscard]] std::unique_ptr<curve_fit::CurveKernels> makeCurveKernels(Slot& slot,
                                                                        std::unique_ptr<curve_fit::CurveKernels> onCpu);
[[nodiscard]] std::unique_ptr<dsp::SignalKernels> makeSignalKernels(Slot& slot,
                                                                    std::unique_ptr<dsp::SignalKernels> onCpu);
[[nodiscard]] std::unique_ptr<xpcs::MapKernels> makeMapKernels(Slot& slot, std::unique_ptr<xpcs::MapKernels> onCpu);

} // namespace warpfit::gpu

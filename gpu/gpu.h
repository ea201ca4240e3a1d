#pragma once

// All that the rest of the program sees of CUDA.

#include "core/analyses/curve_fit/curve_kernels.h"
#include "core/analyses/localize/spot_kernels.h"
#include "core/analyses/power/trial_kernels.h"
#include "core/analyses/xpcs/map_kernels.h"
#include "core/engine/hardware.h"
#include "core/signal/signal_kernels.h"

namespace warpfit::gpu {

[[nodiscard]] std::unique_ptr<GpuRuntime> makeCudaRuntime();

// Each takes a slot of one of that runtime's engines.
[[nodiscard]] std::unique_ptr<localize::SpotKernels> makeSpotKernels(Slot& slot);
[[nodiscard]] std::unique_ptr<power::TrialKernels> makeTrialKernels(Slot& slot);
[[nodiscard]] std::unique_ptr<curve_fit::CurveKernels> makeCurveKernels(Slot& slot);
[[nodiscard]] std::unique_ptr<dsp::SignalKernels> makeSignalKernels(Slot& slot);
[[nodiscard]] std::unique_ptr<xpcs::MapKernels> makeMapKernels(Slot& slot);

} // namespace warpfit::gpu

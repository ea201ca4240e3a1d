#pragma once

// All that the programs see of CUDA. The device code is one shared module, which they load when they first need it.

#include "core/analyses/curve_fit/curve_kernels.h"
#include "core/analyses/localize/spot_kernels.h"
#include "core/analyses/power/trial_kernels.h"
#include "core/analyses/xpcs/map_kernels.h"
#include "core/engine/hardware.h"
#include "core/signal/signal_kernels.h"

namespace warpfit::gpu {

/// Takes a slot of one of the runtime's engines. `onCpu` gets the work that is too long for a thread of the card.
template <class Kernels>
using MakeKernels = std::unique_ptr<Kernels> (*)(Slot& slot, std::unique_ptr<Kernels> onCpu);

struct Module {
    const char* version; ///< of Warpfit, which must be the program's
    std::unique_ptr<GpuRuntime> (*makeRuntime)();
    MakeKernels<localize::SpotKernels> makeSpotKernels;
    MakeKernels<power::TrialKernels> makeTrialKernels;
    MakeKernels<curve_fit::CurveKernels> makeCurveKernels;
    MakeKernels<dsp::SignalKernels> makeSignalKernels;
    MakeKernels<xpcs::MapKernels> makeMapKernels;
};

/// The name of the Module that the library exports, which is its only symbol.
constexpr const char* moduleSymbol = "warpfitGpuModule";

} // namespace warpfit::gpu

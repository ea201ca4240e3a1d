#pragma once

// All that the programs see of CUDA. The device code is one shared module, which they load when they first need it.

#include "core/analyses/curve_fit/kernel/interface.h"
#include "core/analyses/localize/kernel/interface.h"
#include "core/analyses/power/kernel/interface.h"
#include "core/analyses/xpcs/kernel/interface.h"
#include "core/engine/devices/hardware.h"
#include "core/signal/kernel/interface.h"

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

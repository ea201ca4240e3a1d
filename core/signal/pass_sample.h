#pragma once

#include "core/engine/devices/kernel_sample.h"
#include "core/signal/kernel/interface.h"

namespace warpfit::dsp {

/// Runs a batch into memory of its own, and gives an item for each tile of its points.
[[nodiscard]] std::vector<SampleItem> samplePass(const PassBatch& batch, SignalKernels& kernels, bool withTolerances);

/// "signal steps (convolve, slope, extremes)"
[[nodiscard]] std::string passKernelName(std::vector<Action> actions);

} // namespace warpfit::dsp

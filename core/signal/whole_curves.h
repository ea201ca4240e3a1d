#pragma once

#include "core/signal/pass_runner.h"

namespace warpfit::dsp {

/// Work that needs each curve whole.
struct WholeCurveWork {
    std::string name;
    std::size_t bytesPerPoint = 0; ///< the memory that the work needs for each point
    /// Called by several threads at once, for each curve that has points.
    std::function<Numbers(const Signal& curve, Numbers y, SignalKernels& kernels)> compute;
    /// Called for every curve, in order.
    std::function<void(std::size_t curve, Numbers values)> take;
    bool usesFourier = false; ///< whether it calls the kernels' FFT, the only part that a GPU does
};

void runOnWholeCurves(const PipelineContext& context, const Signals& series, const WholeCurveWork& work);

} // namespace warpfit::dsp

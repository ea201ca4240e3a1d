#pragma once

#include "core/signal/pass_runner.h"

namespace warpfit::dsp {

/// Work that needs each curve whole.
struct WholeCurveWork {
    std::string name;
    std::size_t bytesPerPoint = 0; ///< that it holds
    /// Called by several threads at once, for each curve that has points.
    std::function<Numbers(const Signal& curve, Numbers y, SignalKernels& kernels)> compute;
    /// Called for every curve, in order.
    std::function<void(std::size_t curve, Numbers values)> take;
    bool usesFourier = false; ///< of the kernels, which is all that a GPU does for such work
};

void runOnWholeCurves(const PipelineContext& context, const Signals& series, const WholeCurveWork& work);

} // namespace warpfit::dsp

#include "core/base/errors.h"
#include "gpu/cuda_engine.h"
#include "gpu/launch.cuh"

#include <cmath>

namespace warpfit::gpu {
namespace {

template <class Real>
WARPFIT_HOST_DEVICE double mixedArithmetic(std::int64_t index)
{
    const Real x = static_cast<Real>(index + 1) / 8;
    return x * std::exp(-x) * std::sqrt(x) + std::log(x + 2) / x;
}

struct Probe {
    double* answers;

    __device__ void operator()(std::int64_t i) const
    {
        answers[i] = i % 2 == 0 ? mixedArithmetic<float>(i) : mixedArithmetic<double>(i);
    }
};

} // namespace

void probe(CudaSlot& slot)
{
    auto* onCard = slot.zeros<double>(0, threadsPerBlock);
    launch(slot, threadsPerBlock, Probe{onCard});
    for (std::int64_t i = 0; const double answer : slot.download(onCard, threadsPerBlock)) {
        if (!(std::abs(answer / mixedArithmetic<double>(i++) - 1) < 1e-5))
            throw DeviceError("it disagrees with the CPU on plain arithmetic");
    }
}

} // namespace warpfit::gpu

#include "gpu/cuda_engine.h"
#include "gpu/launch.cuh"

namespace warpfit::gpu {
namespace {

struct CountOne {
    unsigned* counter;

    WARPFIT_DEVICE void operator()(std::int64_t /*index*/) const { takeNext(counter); }
};

} // namespace

bool runsOurCode(CudaSlot& slot)
{
    auto* counter = slot.zeros<unsigned>(0, 1);
    launch(slot, threadsPerWarp, CountOne{counter});
    return slot.download(counter, 1).front() == threadsPerWarp;
}

} // namespace warpfit::gpu

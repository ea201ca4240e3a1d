#pragma once

// How kernels are launched, and what the threads of a warp do together.

#include "core/math/launch_budget.h"
#include "gpu/cuda_slot.h"

#include <algorithm>
#include <cstdint>

// Lets threads refer to a kernel's argument without each making a copy. Cards before Volta lack it.
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700
#define WARPFIT_GRID_CONSTANT __grid_constant__
#else
#define WARPFIT_GRID_CONSTANT
#endif

namespace warpfit::gpu {

constexpr int threadsPerWarp = 32;
constexpr unsigned wholeWarp = 0xFFFFFFFF;

template <class Work>
__global__ void __launch_bounds__(threadsPerBlock)
    forEachIndex(std::int64_t first, std::int64_t end, const WARPFIT_GRID_CONSTANT Work work)
{
    const std::int64_t index = first + std::int64_t{blockIdx.x} * threadsPerBlock + threadIdx.x;
    if (index < end)
        work(index);
}

/// Queues `work(0)` to `work(count − 1)` on the slot's stream, a thread for each. Where a thread may execute many
/// `instructions`, that takes several launches, so that none lasts longer than a full card of the longest threads.
template <class Work>
void launch(CudaSlot& slot, std::int64_t count, Work work, double instructions = 1000)
{
    const void* kernel = reinterpret_cast<const void*>(&forEachIndex<Work>);
    const auto waves = static_cast<std::int64_t>(std::max(maxStepInstructions / instructions, 1.0));
    const std::int64_t perLaunch = waves * slot.card().residentThreads();
    for (std::int64_t first = 0; first < count; first += perLaunch) {
        std::int64_t end = std::min(first + perLaunch, count);
        const auto blocks = static_cast<unsigned>((end - first + threadsPerBlock - 1) / threadsPerBlock);
        void* arguments[] = {&first, &end, &work};
        cudaStream_t stream = slot.stream();
        slot.card().admit(kernel);
        slot.card().check(cudaLaunchKernel(kernel, blocks, threadsPerBlock, static_cast<void**>(arguments), 0, stream));
    }
}

/// Returns the counter's value and adds one.
__device__ inline unsigned takeNext(unsigned* counter)
{
    return atomicAdd(counter, 1U);
}

__device__ inline void addTo(std::uint64_t* total, std::uint64_t value)
{
    if (value != 0)
        atomicAdd(reinterpret_cast<unsigned long long*>(total), static_cast<unsigned long long>(value));
}

/// Whether all 32 threads of the warp are here, with the same key. All that have not ended must call it together.
__device__ inline bool isSharedByWarp(int key)
{
    return __ballot_sync(wholeWarp, key == __shfl_sync(wholeWarp, key, 0) ? 1 : 0) == wholeWarp;
}

/// The sum over a warp, in a fixed order, in its first thread. All its threads must call it together.
template <class T>
__device__ T sumOverWarp(T value)
{
    for (int distance = threadsPerWarp / 2; distance > 0; distance /= 2)
        value += __shfl_down_sync(wholeWarp, value, distance);
    return value;
}

__device__ inline bool isFirstOfWarp()
{
    return threadIdx.x % threadsPerWarp == 0;
}

} // namespace warpfit::gpu

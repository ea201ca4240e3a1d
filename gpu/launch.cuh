#pragma once

// The only code that needs a CUDA compiler. The .cu files are plain C++ around it, so the tests can also run them on
// the host, with another version of this header.

#include "gpu/cuda_slot.h"

#include <cstdint>

#define WARPFIT_DEVICE __device__
#define WARPFIT_OUT_OF_LINE __noinline__

// Lets threads refer to a kernel's argument without each making a copy. Cards before Volta lack it.
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700
#define WARPFIT_UNCOPIED __grid_constant__
#else
#define WARPFIT_UNCOPIED
#endif

namespace warpfit::gpu {

constexpr bool isOnCard = true;
constexpr int threadsPerWarp = 32;
constexpr int threadsPerBlock = 64;

template <class Work>
__global__ void __launch_bounds__(threadsPerBlock) forEachIndex(std::int64_t count, const WARPFIT_UNCOPIED Work work)
{
    const std::int64_t index = std::int64_t{blockIdx.x} * threadsPerBlock + threadIdx.x;
    if (index < count)
        work(index);
}

/// Queues `work(0)` to `work(count − 1)` on the slot's stream, a thread for each.
template <class Work>
void launch(CudaSlot& slot, std::int64_t count, const Work& work)
{
    if (count == 0)
        return;
    cudaGetLastError(); // an earlier call's, which was dealt with or did not matter
    const auto blocks = static_cast<unsigned>((count + threadsPerBlock - 1) / threadsPerBlock);
    forEachIndex<<<blocks, threadsPerBlock, 0, slot.stream()>>>(count, work);
    slot.card().check(cudaGetLastError());
}

/// Returns the counter's value and adds one.
__device__ inline unsigned takeNext(unsigned* counter)
{
    return atomicAdd(counter, 1U);
}

__device__ inline void addOne(std::uint64_t* total)
{
    atomicAdd(reinterpret_cast<unsigned long long*>(total), 1ULL);
}

/// Adds to `total`. All the threads of a warp must call it together, with the same `total`.
__device__ inline void addFromWarp(std::uint64_t* total, std::uint64_t value)
{
    unsigned long long sum = value;
    for (int distance = threadsPerWarp / 2; distance > 0; distance /= 2)
        sum += __shfl_down_sync(0xFFFFFFFFU, sum, distance);
    if (threadIdx.x % threadsPerWarp == 0 && sum != 0)
        atomicAdd(reinterpret_cast<unsigned long long*>(total), sum);
}

/// Sets `total`, which is cleared, to the sum over a warp, in a fixed order. All its threads must call it together.
__device__ inline void sumOverWarp(double* total, double value)
{
    for (int distance = threadsPerWarp / 2; distance > 0; distance /= 2)
        value += __shfl_down_sync(0xFFFFFFFFU, value, distance);
    if (threadIdx.x % threadsPerWarp == 0)
        *total = value;
}

} // namespace warpfit::gpu

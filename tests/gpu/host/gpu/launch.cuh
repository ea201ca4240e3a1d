#pragma once

// Takes the place of gpu/launch.cuh, and runs a launch's threads on the host.

#include "gpu/cuda_slot.h"

#include <cstdint>

#define WARPFIT_DEVICE
#define WARPFIT_OUT_OF_LINE

namespace warpfit::gpu {

constexpr bool isOnCard = false;
constexpr int threadsPerWarp = 32;

/// Backwards, since a card keeps no order either.
template <class Work>
void launch(CudaSlot& /*slot*/, std::int64_t count, const Work& work)
{
    while (count-- > 0)
        work(count);
}

inline unsigned takeNext(unsigned* counter)
{
    return (*counter)++;
}

inline void addOne(std::uint64_t* total)
{
    ++*total;
}

inline void addFromWarp(std::uint64_t* total, std::uint64_t value)
{
    *total += value;
}

inline void sumOverWarp(double* total, double value)
{
    *total += value;
}

} // namespace warpfit::gpu

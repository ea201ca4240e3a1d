#pragma once

// The lane type for a problem that the threads of a warp share. Each thread holds one lane, and all of them follow the
// same path through the problem's scalar code.

#include "gpu/launch.cuh"

namespace warpfit {

struct WarpFloats {
    float lane;

    WarpFloats() = default;
    WARPFIT_HOST_DEVICE explicit WarpFloats(float value) : lane(value) {}

    // clang-format off
    WARPFIT_HOST_DEVICE friend WarpFloats operator-(WarpFloats x) { return WarpFloats(-x.lane); }
    WARPFIT_HOST_DEVICE friend WarpFloats operator+(WarpFloats a, WarpFloats b) { return WarpFloats(a.lane + b.lane); }
    WARPFIT_HOST_DEVICE friend WarpFloats operator-(WarpFloats a, WarpFloats b) { return WarpFloats(a.lane - b.lane); }
    WARPFIT_HOST_DEVICE friend WarpFloats operator*(WarpFloats a, WarpFloats b) { return WarpFloats(a.lane * b.lane); }
    WARPFIT_HOST_DEVICE friend WarpFloats operator/(WarpFloats a, WarpFloats b) { return WarpFloats(a.lane / b.lane); }
    WARPFIT_HOST_DEVICE friend void operator+=(WarpFloats& a, WarpFloats b) { a.lane += b.lane; }
    WARPFIT_HOST_DEVICE friend bool operator<(WarpFloats a, WarpFloats b) { return a.lane < b.lane; }
    WARPFIT_HOST_DEVICE friend bool operator>(WarpFloats a, WarpFloats b) { return a.lane > b.lane; }
    WARPFIT_HOST_DEVICE friend bool operator>=(WarpFloats a, WarpFloats b) { return a.lane >= b.lane; }
    WARPFIT_HOST_DEVICE friend WarpFloats select(bool mask, WarpFloats ifSet, WarpFloats ifClear) { return mask ? ifSet : ifClear; }
    WARPFIT_HOST_DEVICE friend WarpFloats abs(WarpFloats x) { return WarpFloats(::fabsf(x.lane)); }
    WARPFIT_HOST_DEVICE friend WarpFloats sqrt(WarpFloats x) { return WarpFloats(::sqrtf(x.lane)); }
    WARPFIT_HOST_DEVICE friend WarpFloats min(WarpFloats a, WarpFloats b) { return WarpFloats(::fminf(a.lane, b.lane)); }
    WARPFIT_HOST_DEVICE friend WarpFloats max(WarpFloats a, WarpFloats b) { return WarpFloats(::fmaxf(a.lane, b.lane)); }
    WARPFIT_HOST_DEVICE friend WarpFloats fma(WarpFloats a, WarpFloats b, WarpFloats c) { return WarpFloats(::fmaf(a.lane, b.lane, c.lane)); }
    // clang-format on
};

template <>
struct Lanes<WarpFloats> {
    using Mask = bool;
    using Bits = std::uint32_t;
    static constexpr int width = gpu::threadsPerWarp;

    __device__ static int own() { return static_cast<int>(threadIdx.x % width); }
    __device__ static WarpFloats load(const float* from) { return WarpFloats(from[own()]); }
    __device__ static void store(float* to, WarpFloats value) { to[own()] = value.lane; }
    __device__ static Bits sequence(std::uint32_t first) { return first + own(); }
    __device__ static WarpFloats toFloat(Bits bits) { return WarpFloats(Lanes<float>::toFloat(bits)); }
    __device__ static WarpFloats logOfPositive(WarpFloats x) { return WarpFloats(Lanes<float>::logOfPositive(x.lane)); }
    __device__ static WarpFloats expOfModerate(WarpFloats x) { return WarpFloats(Lanes<float>::expOfModerate(x.lane)); }

    /// Every thread gets the same sum, to the last bit.
    __device__ static float total(WarpFloats x)
    {
        for (int distance = width / 2; distance > 0; distance /= 2)
            x.lane += __shfl_xor_sync(gpu::wholeWarp, x.lane, distance);
        return x.lane;
    }
};

__device__ inline float greatestLane(WarpFloats x)
{
    for (int distance = Lanes<WarpFloats>::width / 2; distance > 0; distance /= 2)
        x.lane = ::fmaxf(x.lane, __shfl_xor_sync(gpu::wholeWarp, x.lane, distance));
    return x.lane;
}

template <class Function>
__device__ WarpFloats fromLanes(WarpFloats /*kind*/, const Function& valueOf)
{
    return WarpFloats(valueOf(Lanes<WarpFloats>::own()));
}

__device__ inline void synchronize(WarpFloats /*kind*/)
{
    __syncwarp();
}

template <class Function>
__device__ void onceForAllLanes(WarpFloats /*kind*/, const Function& change)
{
    __syncwarp();
    if (gpu::isFirstOfWarp())
        change();
    __syncwarp();
}

} // namespace warpfit

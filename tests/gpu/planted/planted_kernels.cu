// Kernels for the interpreter's own tests: some that are sound, and one for each fault that it claims to catch.

#include "core/math/lanes.h"
#include "tests/gpu/planted/planted_kernels.h"

#include <map>

namespace warpfit::test {
namespace {

constexpr unsigned wholeWarp = 0xFFFFFFFF;

__global__ void copies(int* in, int* out)
{
    out[blockIdx.x * plantedLength + threadIdx.x] = in[threadIdx.x];
}

__global__ void reversesThroughSharedMemory(int* in, int* out)
{
    __shared__ int tile[plantedLength];
    tile[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    const int mirrored = tile[plantedLength - 1 - threadIdx.x];
    __syncthreads();
    tile[threadIdx.x] = mirrored;
    __syncwarp();
    out[threadIdx.x] = tile[threadIdx.x ^ 1U];
}

/// Some threads end before the barrier, which is allowed.
__global__ void sumsWithAtomics(int* in, int* out)
{
    __shared__ int total;
    if (threadIdx.x == 0)
        total = 0;
    if (threadIdx.x >= 40)
        return;
    __syncthreads();
    atomicAdd(&total, in[threadIdx.x]);
    atomicMax(out + 1, in[threadIdx.x]);
    __syncthreads();
    if (threadIdx.x == 0)
        out[0] = total;
}

__global__ void exchangesWithinWarps(int* in, int* out)
{
    const int own = in[threadIdx.x];
    out[threadIdx.x] = __shfl_xor_sync(wholeWarp, own, 3) + 100 * __shfl_up_sync(wholeWarp, own, 1, 8) +
                       10'000 * __shfl_sync(wholeWarp, own, 2, 16) +
                       1'000'000 * __popc(__ballot_sync(wholeWarp, own % 3 == 0 ? 1 : 0));
}

WARPFIT_NOINLINE int collatzSteps(int value)
{
    int steps = 0;
    for (; value > 1; ++steps)
        value = value % 2 == 0 ? value / 2 : 3 * value + 1;
    return steps;
}

/// The shuffle is legal only if the lanes, which part in a loop and a call, have met again.
__global__ void partsAndMeetsAgain(int* in, int* out)
{
    const int steps = in[threadIdx.x] % 4 == 0 ? -1 : collatzSteps(in[threadIdx.x]);
    out[threadIdx.x] = __shfl_xor_sync(wholeWarp, steps, 1);
}

__global__ void writesPastTheEnd(int* /*in*/, int* out)
{
    out[threadIdx.x + 1] = 1;
}

__global__ void readsBeforeTheStart(int* in, int* out)
{
    out[threadIdx.x] = in[static_cast<int>(threadIdx.x) - 1];
}

__global__ void overrunsSharedMemory(int* in, int* out)
{
    __shared__ int tile[plantedLength];
    tile[in[threadIdx.x] + 1] = 1;
    __syncthreads();
    out[threadIdx.x] = tile[in[1]];
}

__global__ void overrunsLocalMemory(int* in, int* out)
{
    int own[plantedLength];
    for (int i = 0; i < plantedLength; ++i)
        own[in[i]] = i;
    out[threadIdx.x] = own[in[threadIdx.x] + 1];
}

__global__ void readsMisaligned(int* in, int* out)
{
    out[threadIdx.x] = *reinterpret_cast<int*>(reinterpret_cast<char*>(in) + in[2]);
}

__global__ void readsUnwrittenSharedMemory(int* in, int* out)
{
    __shared__ int tile[2 * plantedLength];
    tile[in[threadIdx.x]] = 1;
    __syncthreads();
    out[threadIdx.x] = tile[2 * threadIdx.x];
}

__global__ void writesOnePlaceFromAllLanes(int* in, int* out)
{
    out[0] = in[threadIdx.x];
}

__global__ void readsWhatAnotherBlockWrites(int* in, int* out)
{
    if (threadIdx.x == 0)
        out[blockIdx.x] = out[in[1] - blockIdx.x] + 1;
}

__global__ void overwritesWhatOthersRead(int* in, int* out)
{
    out[threadIdx.x] = in[0];
    if (threadIdx.x == plantedLength - 1)
        in[0] = 1;
}

__global__ void mixesAtomicAndPlain(int* in, int* out)
{
    atomicAdd(out, 1);
    in[threadIdx.x] = *static_cast<volatile int*>(out);
}

__global__ void lacksABarrier(int* in, int* out)
{
    __shared__ int tile[plantedLength];
    tile[threadIdx.x] = 0;
    __syncthreads();
    tile[in[threadIdx.x]] = 1;
    out[threadIdx.x] = tile[plantedLength - 1 - threadIdx.x];
}

__global__ void hasABarrierInABranch(int* in, int* out)
{
    if (in[threadIdx.x] % 2 == 0)
        __syncthreads();
    out[threadIdx.x] = 1;
}

__global__ void shufflesInABranch(int* in, int* out)
{
    int value = in[threadIdx.x];
    if (value % 2 == 0)
        value = __shfl_down_sync(wholeWarp, value, 1);
    out[threadIdx.x] = value;
}

__global__ void usesAnUnknownInstruction(int* in, int* out)
{
    out[threadIdx.x] = static_cast<int>(__sad(in[threadIdx.x], in[0], 0));
}

WARPFIT_HOST_DEVICE void functions(double x, double* out)
{
    const auto single = static_cast<float>(x);
    const auto whole = static_cast<std::int64_t>(1e6 * x);
    const std::int64_t quotient = whole / (whole % 7 + 8) + (whole >> 3U) + static_cast<std::int16_t>(whole);
    const double all[functionCount] = {::exp(-::fabs(x) / 9),
                                       ::log(x * x),
                                       ::sin(x),
                                       ::cos(1e12 * x),
                                       ::atan2(x, 3.0),
                                       ::pow(::fabs(x), 1.7),
                                       ::erfc(x / 20),
                                       ::lgamma(::fabs(x) + 3),
                                       ::floor(x) + ::rint(x) / 1024,
                                       static_cast<double>(quotient),
                                       ::expf(single / 9),
                                       ::log1pf(single * single),
                                       ::sinf(1e6F * single),
                                       ::cbrtf(single)};
    for (int i = 0; i < functionCount; ++i)
        out[i] = all[i];
}

__global__ void evaluatesFunctions(const double* x, double* out)
{
    functions(x[threadIdx.x], out + std::size_t{threadIdx.x} * functionCount);
}

} // namespace

const void* plantedKernel(std::string_view name)
{
    // clang-format off
#define WARPFIT_NAMED(kernel) {#kernel, kernel}
    // clang-format on
    const std::map<std::string_view, void (*)(int*, int*)> kernels{WARPFIT_NAMED(copies),
                                                                   WARPFIT_NAMED(reversesThroughSharedMemory),
                                                                   WARPFIT_NAMED(sumsWithAtomics),
                                                                   WARPFIT_NAMED(exchangesWithinWarps),
                                                                   WARPFIT_NAMED(partsAndMeetsAgain),
                                                                   WARPFIT_NAMED(writesPastTheEnd),
                                                                   WARPFIT_NAMED(readsBeforeTheStart),
                                                                   WARPFIT_NAMED(overrunsSharedMemory),
                                                                   WARPFIT_NAMED(overrunsLocalMemory),
                                                                   WARPFIT_NAMED(readsMisaligned),
                                                                   WARPFIT_NAMED(readsUnwrittenSharedMemory),
                                                                   WARPFIT_NAMED(writesOnePlaceFromAllLanes),
                                                                   WARPFIT_NAMED(readsWhatAnotherBlockWrites),
                                                                   WARPFIT_NAMED(overwritesWhatOthersRead),
                                                                   WARPFIT_NAMED(mixesAtomicAndPlain),
                                                                   WARPFIT_NAMED(lacksABarrier),
                                                                   WARPFIT_NAMED(hasABarrierInABranch),
                                                                   WARPFIT_NAMED(shufflesInABranch),
                                                                   WARPFIT_NAMED(usesAnUnknownInstruction)};
    return reinterpret_cast<const void*>(kernels.at(name));
}

const void* functionsKernel()
{
    return reinterpret_cast<const void*>(evaluatesFunctions);
}

void functionsOnHost(double x, double* out)
{
    functions(x, out);
}

} // namespace warpfit::test

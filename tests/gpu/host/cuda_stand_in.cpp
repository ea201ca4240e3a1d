// The part of the CUDA runtime that gpu/ calls, as one card whose memory is the host's.

#include <cuda_runtime_api.h>

#include <cstdlib>
#include <cstring>

namespace {

constexpr std::size_t cardBytes = std::size_t{1} << 30U;

template <class T>
cudaError_t answer(T* out, T value)
{
    *out = value;
    return cudaSuccess;
}

} // namespace

// NOLINTBEGIN(*-no-malloc, readability-named-parameter, readability-inconsistent-declaration-parameter-name)
// clang-format off
cudaError_t cudaDriverGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 1); }
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr, int) { return answer(value, 0); }
cudaError_t cudaSetDevice(int) { return cudaSuccess; }
cudaError_t cudaSetDeviceFlags(unsigned) { return cudaSuccess; }
cudaError_t cudaGetLastError() { return cudaSuccess; }
const char* cudaGetErrorString(cudaError_t) { return "an error of the stand-in"; }
cudaError_t cudaStreamCreateWithFlags(cudaStream_t*, unsigned) { return cudaSuccess; }
cudaError_t cudaStreamDestroy(cudaStream_t) { return cudaSuccess; }
cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaSuccess; }
cudaError_t cudaMallocHost(void** memory, std::size_t bytes) { return cudaMalloc(memory, bytes); }
cudaError_t cudaFreeHost(void* memory) { return cudaFree(memory); }
// clang-format on

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int)
{
    return answer(properties, {.name = "Stand-in on the host", .totalGlobalMem = cardBytes, .major = 9});
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total)
{
    *total = cardBytes;
    return answer(free, cardBytes);
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes)
{
    if (bytes > cardBytes)
        return cudaErrorMemoryAllocation;
    // All ones is NaN, so reading what was never written shows.
    return answer(memory, std::memset(std::malloc(bytes), 0xFF, bytes));
}

cudaError_t cudaFree(void* memory)
{
    std::free(memory);
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t bytes, cudaStream_t)
{
    std::memset(memory, value, bytes);
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind, cudaStream_t)
{
    std::memcpy(to, from, bytes);
    return cudaSuccess;
}
// NOLINTEND(*-no-malloc, readability-named-parameter, readability-inconsistent-declaration-parameter-name)

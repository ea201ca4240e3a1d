#include "gpu/card.h"

#include "core/base/errors.h"
#include "core/base/text.h"

namespace warpfit::gpu {

Card::Card(int index, CardContext& context) : m_device{DeviceKind::Gpu, index}, m_context(context)
{
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, index));
    m_device.name = static_cast<const char*>(properties.name);
    m_residentThreads = std::int64_t{properties.multiProcessorCount} * properties.maxThreadsPerMultiProcessor;
    select();
    // By default a waiting thread spins, and takes a core from those that fill the other slots.
    check(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
}

void Card::check(cudaError_t status) const
{
    if (status == cudaSuccess)
        return;
    cudaGetLastError(); // else the next launch would be blamed for it
    if (status == cudaErrorMemoryAllocation)
        throw OutOfDeviceMemory("out of memory");
    // A running kernel's faults spoil the context until the process ends, as does a suspend (which is "unknown").
    const bool kernelFault = status == cudaErrorIllegalAddress || status == cudaErrorLaunchTimeout ||
                             status == cudaErrorAssert ||
                             (status >= cudaErrorHardwareStackError && status <= cudaErrorLaunchFailure);
    if (kernelFault || status == cudaErrorECCUncorrectable || status == cudaErrorUnknown)
        m_context.hasFailed = true;
    if (status == cudaErrorDevicesUnavailable)
        throw DeviceError("the card is busy, or you have no permission to use it; free the card, or ask for access");
    throw DeviceError(concat(cudaGetErrorString(status), " (CUDA error ", static_cast<int>(status), ")"));
}

void Card::admit(const void* kernel)
{
    const std::scoped_lock lock(m_mutex);
    if (!m_stackBytes.contains(kernel)) {
        cudaFuncAttributes attributes{};
        check(cudaFuncGetAttributes(&attributes, kernel));
        m_stackBytes[kernel] = attributes.localSizeBytes;
    }
    const std::size_t needed = m_stackBytes[kernel] * m_residentThreads;
    m_localBytes = std::max(m_localBytes.load(), needed);
    if (needed > m_localLimit)
        throw OutOfDeviceMemory("out of memory");
    m_context.localBytes = std::max(m_context.localBytes.load(), needed);
}

} // namespace warpfit::gpu

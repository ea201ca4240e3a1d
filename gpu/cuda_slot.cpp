#include "gpu/cuda_slot.h"

#include "core/base/errors.h"
#include "core/base/text.h"

#include <utility>

namespace warpfit::gpu {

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
        *failed = true;
    if (status == cudaErrorDevicesUnavailable)
        throw DeviceError("the card is busy, or you have no permission to use it; free the card, or ask for access");
    throw DeviceError(concat(cudaGetErrorString(status), " (CUDA error ", static_cast<int>(status), ")"));
}

void* Buffer::reserve(std::size_t bytes, const Card& card)
{
    if (bytes > m_bytes) {
        // What grows once tends to go on growing, as the rows of a movie's blocks do.
        bytes += m_bytes > 0 ? bytes / 4 : 0;
        release();
        void* memory = nullptr;
        card.check(m_pinned ? cudaMallocHost(&memory, bytes) : cudaMalloc(&memory, bytes));
        m_memory = memory;
        m_bytes = bytes;
    }
    return m_memory;
}

void Buffer::release()
{
    m_bytes = 0;
    if (void* memory = std::exchange(m_memory, nullptr))
        m_pinned ? cudaFreeHost(memory) : cudaFree(memory);
}

CudaSlot::CudaSlot(Card card) : m_card(card)
{
    m_card.check(cudaStreamCreateWithFlags(&m_stream, cudaStreamNonBlocking));
}

CudaSlot::~CudaSlot()
{
    release();
    cudaStreamDestroy(m_stream);
}

std::span<std::byte> CudaSlot::lendInput(std::size_t bytes)
{
    m_card.select(); // each batch starts here, on whichever thread has the slot now
    return {static_cast<std::byte*>(m_input.reserve(bytes, m_card)), bytes};
}

void CudaSlot::release()
{
    cudaSetDevice(m_card.index);
    cudaStreamSynchronize(m_stream); // a batch that threw may have left a copy under way
    m_input.release();
    for (Buffer& buffer : m_outputs)
        buffer.release();
    for (Buffer& buffer : m_onCard)
        buffer.release();
}

} // namespace warpfit::gpu

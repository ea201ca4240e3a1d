#include "gpu/cuda_slot.h"

#include <cstring>
#include <utility>

namespace warpfit::gpu {

void* Buffer::reserve(std::size_t bytes, const Card& card)
{
    if (bytes > m_bytes) {
        // What grows once tends to go on growing, as the rows of a movie's blocks do.
        bytes += m_bytes > 0 ? bytes / 4 : 0;
        release();
        card.select();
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

bool Buffer::holds(const void* address) const
{
    return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(m_memory) < m_bytes;
}

CudaSlot::CudaSlot(Card& card) : m_card(card)
{
    m_card.select();
    m_card.check(cudaStreamCreateWithFlags(&m_stream, cudaStreamNonBlocking));
}

CudaSlot::~CudaSlot()
{
    release();
    cudaStreamDestroy(m_stream);
}

std::span<std::byte> CudaSlot::lendInput(std::size_t bytes)
{
    return {static_cast<std::byte*>(m_input.reserve(bytes, m_card)), bytes};
}

cudaStream_t CudaSlot::stream() const
{
    m_card.select();
    return m_stream;
}

void CudaSlot::copyToCard(void* onCard, std::span<const std::byte> bytes)
{
    constexpr std::size_t stagingBytes = 1 << 18;
    const bool isLent = m_input.holds(bytes.data());
    const bool isStaged = !isLent && bytes.size() <= stagingBytes;
    const void* source = bytes.data();
    if (isStaged) {
        if (m_stagedBytes + bytes.size() > stagingBytes)
            wait();
        auto* staging = static_cast<std::byte*>(m_staging.reserve(stagingBytes, m_card));
        source = std::memcpy(staging + m_stagedBytes, bytes.data(), bytes.size());
        m_stagedBytes += bytes.size();
    }
    m_card.check(cudaMemcpyAsync(onCard, source, bytes.size(), cudaMemcpyHostToDevice, stream()));
    if (!isLent && !isStaged)
        wait();
}

void CudaSlot::wait()
{
    m_card.check(cudaStreamSynchronize(stream()));
    m_stagedBytes = 0;
}

void CudaSlot::release()
{
    cudaSetDevice(m_card.device().index);
    cudaStreamSynchronize(m_stream); // a batch that threw may have left a copy under way
    m_input.release();
    m_staging.release();
    m_stagedBytes = 0;
    for (Buffer& buffer : m_outputs)
        buffer.release();
    for (Buffer& buffer : m_onCard)
        buffer.release();
}

} // namespace warpfit::gpu

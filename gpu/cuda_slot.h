#pragma once

#include "core/engine/engine.h"

#include <cuda_runtime_api.h>

#include <array>
#include <atomic>

namespace warpfit::gpu {

/// A card, as all that uses it needs it.
struct Card {
    int index = 0;
    std::atomic<bool>* failed = nullptr; ///< in a way that lasts until the process ends

    /// Throws OutOfDeviceMemory or DeviceError unless all is well, and notes a failure that will last.
    void check(cudaError_t status) const;
    /// Makes it the calling thread's current card.
    void select() const { check(cudaSetDevice(index)); }
};

/// Memory on the card, or pinned on the host, that grows when it must and is otherwise reused: both are slow to get.
class Buffer {
public:
    Buffer() = default;
    explicit Buffer(bool pinned) : m_pinned(pinned) {}
    ~Buffer() { release(); }
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;

    /// Growing loses the contents.
    [[nodiscard]] void* reserve(std::size_t bytes, const Card& card);
    void release();

private:
    bool m_pinned = false;
    void* m_memory = nullptr;
    std::size_t m_bytes = 0;
};

/// A stream with its buffers. Kernels number the buffers as they like, and must not count on what another left in them.
class CudaSlot final : public Slot {
public:
    explicit CudaSlot(Card card);
    ~CudaSlot() override;
    CudaSlot(const CudaSlot&) = delete;
    CudaSlot& operator=(const CudaSlot&) = delete;

    [[nodiscard]] DeviceKind kind() const override { return DeviceKind::Gpu; }
    [[nodiscard]] std::span<std::byte> lendInput(std::size_t bytes) override;
    void release() override;

    [[nodiscard]] const Card& card() const { return m_card; }
    [[nodiscard]] cudaStream_t stream() const { return m_stream; }

    /// Room on the card for `count` values.
    template <class T>
    [[nodiscard]] T* allocate(int buffer, std::size_t count)
    {
        return static_cast<T*>(m_onCard.at(buffer).reserve(count * sizeof(T), m_card));
    }

    /// The same, cleared.
    template <class T>
    [[nodiscard]] T* zeros(int buffer, std::size_t count)
    {
        T* values = allocate<T>(buffer, count);
        m_card.check(cudaMemsetAsync(values, 0, count * sizeof(T), m_stream));
        return values;
    }

    /// Starts copying to the card. Gives null for no values.
    template <class T>
    [[nodiscard]] T* upload(int buffer, std::span<const T> values)
    {
        if (values.empty())
            return nullptr;
        T* onCard = allocate<T>(buffer, values.size());
        m_card.check(cudaMemcpyAsync(onCard, values.data(), values.size_bytes(), cudaMemcpyHostToDevice, m_stream));
        return onCard;
    }

    /// Waits for the stream and fetches values into one of two pinned buffers.
    template <class T>
    [[nodiscard]] std::span<const T> download(const T* onCard, std::size_t count, int buffer = 0)
    {
        T* values = static_cast<T*>(m_outputs.at(buffer).reserve(count * sizeof(T), m_card));
        if (count > 0)
            m_card.check(cudaMemcpyAsync(values, onCard, count * sizeof(T), cudaMemcpyDeviceToHost, m_stream));
        wait();
        return {values, count};
    }

    void wait() const { m_card.check(cudaStreamSynchronize(m_stream)); }

private:
    Card m_card;
    cudaStream_t m_stream = nullptr;
    Buffer m_input{true};
    std::array<Buffer, 2> m_outputs{Buffer(true), Buffer(true)};
    std::array<Buffer, 16> m_onCard;
};

} // namespace warpfit::gpu

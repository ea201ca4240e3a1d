#pragma once

#include "gpu/card.h"

#include <array>

namespace warpfit::gpu {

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
    [[nodiscard]] bool holds(const void* address) const;

private:
    bool m_pinned = false;
    void* m_memory = nullptr;
    std::size_t m_bytes = 0;
};

/// A stream with its buffers. Kernels number the buffers as they like, up to those that are named here, and must not
/// count on what another left in them.
class CudaSlot final : public Slot {
public:
    // These belong to launchBounded.
    enum ReservedBuffer : std::uint8_t { ItemStates = 16, UnfinishedItems, ChosenItems, BufferCount };
    enum ReservedOutput : std::uint8_t { ItemOutput = 2, OutputCount };

    /// `card` must outlive this.
    explicit CudaSlot(Card& card);
    ~CudaSlot() override;
    CudaSlot(const CudaSlot&) = delete;
    CudaSlot& operator=(const CudaSlot&) = delete;

    [[nodiscard]] DeviceKind kind() const override { return DeviceKind::Gpu; }
    [[nodiscard]] std::span<std::byte> lendInput(std::size_t bytes) override;
    void release() override;

    [[nodiscard]] Card& card() const { return m_card; }
    /// It also makes the card current, since any thread may have the slot.
    [[nodiscard]] cudaStream_t stream() const;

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
        clear(values, count);
        return values;
    }

    template <class T>
    void clear(T* onCard, std::size_t count)
    {
        m_card.check(cudaMemsetAsync(onCard, 0, count * sizeof(T), stream()));
    }

    /// As `copyToCard`, into one of the buffers. Gives null for no values.
    template <class T>
    [[nodiscard]] T* upload(int buffer, std::span<const T> values)
    {
        if (values.empty())
            return nullptr;
        T* onCard = allocate<T>(buffer, values.size());
        copyToCard(onCard, std::as_bytes(values));
        return onCard;
    }

    /// Starts a copy. Bytes that are not in the lent input may be changed or freed as soon as this returns.
    void copyToCard(void* onCard, std::span<const std::byte> bytes);

    /// Waits for the stream and fetches values into one of two pinned buffers.
    template <class T>
    [[nodiscard]] std::span<const T> download(const T* onCard, std::size_t count, int buffer = 0)
    {
        T* values = static_cast<T*>(m_outputs.at(buffer).reserve(count * sizeof(T), m_card));
        if (count > 0)
            m_card.check(cudaMemcpyAsync(values, onCard, count * sizeof(T), cudaMemcpyDeviceToHost, stream()));
        wait();
        return {values, count};
    }

    void wait();

private:
    Card& m_card;
    cudaStream_t m_stream = nullptr;
    Buffer m_input{true};
    Buffer m_staging{true}; ///< holds small uploads until the next wait
    std::size_t m_stagedBytes = 0;
    std::array<Buffer, OutputCount> m_outputs{Buffer(true), Buffer(true), Buffer(true)};
    std::array<Buffer, BufferCount> m_onCard;
};

} // namespace warpfit::gpu

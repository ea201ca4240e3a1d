#pragma once

#include "core/engine/engine.h"

#include <cuda_runtime_api.h>

#include <atomic>
#include <map>
#include <mutex>

namespace warpfit::gpu {

/// What lasts on a card until the process ends.
struct CardContext {
    std::atomic<bool> hasFailed = false;
    std::atomic<std::size_t> localBytes = 0; ///< which the driver never gives back
};

/// A card, as the slots of one engine share it.
class Card {
public:
    /// Throws DeviceError.
    Card(int index, CardContext& context);

    /// Throws OutOfDeviceMemory or DeviceError unless all is well, and notes a failure that will last.
    void check(cudaError_t status) const;
    /// Makes it the calling thread's current card.
    void select() const { check(cudaSetDevice(m_device.index)); }

    [[nodiscard]] const Device& device() const { return m_device; }
    /// The threads that it can hold at once.
    [[nodiscard]] std::int64_t residentThreads() const { return m_residentThreads; }

    /// Counts the local memory that the driver will set aside for a kernel: its stack, for every resident thread.
    /// Throws OutOfDeviceMemory if that is over the limit.
    void admit(const void* kernel);
    [[nodiscard]] std::size_t localBytes() const { return m_localBytes; }
    void limitLocalBytes(std::size_t bytes) { m_localLimit = bytes; }

    void noteHandoverToCpu() { ++m_handovers; }
    [[nodiscard]] std::int64_t handoversToCpu() const { return m_handovers; }

private:
    Device m_device;
    CardContext& m_context;
    std::int64_t m_residentThreads = 0;
    std::mutex m_mutex;
    std::map<const void*, std::size_t> m_stackBytes; ///< by kernel
    std::atomic<std::size_t> m_localBytes = 0;
    std::atomic<std::size_t> m_localLimit = SIZE_MAX;
    std::atomic<std::int64_t> m_handovers = 0;
};

} // namespace warpfit::gpu

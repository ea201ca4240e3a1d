#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

namespace warpfit {

enum class DeviceKind : std::uint8_t { Cpu, Gpu };

struct Device {
    DeviceKind kind = DeviceKind::Cpu;
    int index = 0; ///< the GPU's number
    std::string name;

    /// "cpu" or "gpu:0"
    [[nodiscard]] std::string id() const { return kind == DeviceKind::Cpu ? "cpu" : "gpu:" + std::to_string(index); }
    /// Whether it is the tests' interpreter, whose timings say nothing of a GPU's.
    [[nodiscard]] bool isInterpreted() const { return name.starts_with("PTX interpreter"); }
};

/// What one thread needs to put a batch through a device. A GPU's slots are its ring of pinned buffers, each with its
/// own stream: while one is being filled, others are copying or computing.
class Slot {
public:
    virtual ~Slot() = default;

    [[nodiscard]] virtual DeviceKind kind() const = 0;
    /// Lends a buffer for a batch's input, valid until the next call. Throws OutOfDeviceMemory.
    [[nodiscard]] virtual std::span<std::byte> lendInput(std::size_t bytes) = 0;
    /// Gives back all the memory that the slot holds.
    virtual void release() = 0;
};

/// A device that is ready for work.
class Engine {
public:
    virtual ~Engine() = default;

    [[nodiscard]] virtual Device device() const = 0;
    /// How many batches can be under way at once.
    [[nodiscard]] virtual int slotCount() const = 0;
    [[nodiscard]] virtual Slot& slot(int index) = 0;

    // The remaining functions are called only for GPUs.

    /// The device memory that batches and local memory could use.
    [[nodiscard]] virtual std::size_t freeBytes() const = 0;
    /// What the driver sets aside for the stacks of all the threads that the card can hold, for the kernels that have
    /// been asked for so far.
    [[nodiscard]] virtual std::size_t localBytes() const { return 0; }
    /// Sets a limit on local memory. A kernel that needs more throws OutOfDeviceMemory instead of launching.
    virtual void limitLocalBytes(std::size_t /*bytes*/) {}
    /// How often its kernels have left work to the CPU, because one thread's part would not fit in a launch.
    [[nodiscard]] virtual std::int64_t handoversToCpu() const { return 0; }
};

/// Makes an analysis's kernels for a slot of either kind. `gpu` may be empty where there is no GPU slot.
template <class Kernels>
struct KernelFactories {
    using Factory = std::function<std::unique_ptr<Kernels>(Slot&)>;
    Factory cpu;
    Factory gpu;

    [[nodiscard]] std::unique_ptr<Kernels> make(Slot& slot) const
    {
        return slot.kind() == DeviceKind::Gpu ? gpu(slot) : cpu(slot);
    }
};

} // namespace warpfit

#include "core/engine/cpu_engine.h"

#include "core/base/system.h"

#include <vector>

namespace warpfit {
namespace {

class CpuSlot final : public Slot {
public:
    [[nodiscard]] DeviceKind kind() const override { return DeviceKind::Cpu; }

    std::span<std::byte> lendInput(std::size_t bytes) override
    {
        if (m_input.size() < bytes)
            m_input.resize(bytes);
        return std::span(m_input).first(bytes);
    }

    void release() override { m_input = std::vector<std::byte>(); }

private:
    std::vector<std::byte> m_input;
};

class CpuEngine final : public Engine {
public:
    explicit CpuEngine(int threads) : m_slots(threads) {}

    [[nodiscard]] Device device() const override { return {.kind = DeviceKind::Cpu, .name = m_name}; }
    [[nodiscard]] int slotCount() const override { return static_cast<int>(m_slots.size()); }
    Slot& slot(int index) override { return m_slots.at(index); }
    [[nodiscard]] std::size_t freeBytes() const override { return availableMemoryBytes(); }

private:
    std::string m_name = processorName();
    std::vector<CpuSlot> m_slots;
};

} // namespace

std::unique_ptr<Engine> makeCpuEngine(int threads)
{
    return std::make_unique<CpuEngine>(threads);
}

} // namespace warpfit

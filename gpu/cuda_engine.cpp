#include "gpu/cuda_engine.h"

#include "core/base/errors.h"

#include <deque>

namespace warpfit::gpu {
namespace {

class CudaEngine final : public Engine {
public:
    CudaEngine(Card card, int slotCount) : m_card(card)
    {
        cudaDeviceProp properties{};
        m_card.check(cudaGetDeviceProperties(&properties, card.index));
        m_name = static_cast<const char*>(properties.name);
        m_card.select();
        // By default a waiting thread spins, and takes a core from those that fill the other slots.
        m_card.check(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
        for (int i = 0; i < slotCount; ++i)
            m_slots.emplace_back(card);
        if (!runsOurCode(m_slots.front()))
            throw DeviceError("a test kernel gave the wrong answer");
        std::size_t total = 0;
        m_card.check(cudaMemGetInfo(&m_freeBytes, &total));
    }

    [[nodiscard]] Device device() const override { return {DeviceKind::Gpu, m_card.index, m_name}; }
    [[nodiscard]] int slotCount() const override { return static_cast<int>(m_slots.size()); }
    Slot& slot(int index) override { return m_slots.at(index); }

    [[nodiscard]] std::size_t freeBytes() const override { return m_freeBytes; }

private:
    Card m_card;
    std::string m_name;
    std::deque<CudaSlot> m_slots;
    std::size_t m_freeBytes = 0; ///< before the slots took any, since each stage reuses what they hold
};

} // namespace

std::unique_ptr<Engine> makeCudaEngine(Card card, int slotCount)
{
    return std::make_unique<CudaEngine>(card, slotCount);
}

} // namespace warpfit::gpu

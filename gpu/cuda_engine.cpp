#include "gpu/cuda_engine.h"

#include <deque>

namespace warpfit::gpu {
namespace {

class CudaEngine final : public Engine {
public:
    CudaEngine(int index, CardContext& context, int slotCount)
        : m_card(index, context), m_earlierLocalBytes(context.localBytes)
    {
        for (int i = 0; i < slotCount; ++i)
            m_slots.emplace_back(m_card);
        probe(m_slots.front());
        std::size_t total = 0;
        m_card.check(cudaMemGetInfo(&m_freeBytes, &total));
    }

    [[nodiscard]] Device device() const override { return m_card.device(); }
    [[nodiscard]] int slotCount() const override { return static_cast<int>(m_slots.size()); }
    Slot& slot(int index) override { return m_slots.at(index); }

    [[nodiscard]] std::size_t freeBytes() const override
    {
        return m_freeBytes + std::min(m_earlierLocalBytes, m_card.localBytes());
    }
    [[nodiscard]] std::size_t localBytes() const override { return m_card.localBytes(); }
    void limitLocalBytes(std::size_t bytes) override { m_card.limitLocalBytes(bytes); }
    [[nodiscard]] std::int64_t handoversToCpu() const override { return m_card.handoversToCpu(); }

private:
    Card m_card;
    std::deque<CudaSlot> m_slots;
    std::size_t m_earlierLocalBytes; ///< from this process's earlier jobs, which is not free but is ours to use again
    std::size_t m_freeBytes = 0;     ///< before the slots took any, since each stage reuses what they hold
};

} // namespace

std::unique_ptr<Engine> makeCudaEngine(int index, CardContext& context, int slotCount)
{
    return std::make_unique<CudaEngine>(index, context, slotCount);
}

} // namespace warpfit::gpu

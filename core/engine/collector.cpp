#include "core/engine/collector.h"

namespace warpfit {

void Collector::accept(std::int64_t block, BlockOutput output)
{
    if (block >= m_next)
        m_early.try_emplace(block, std::move(output));
    while (auto next = m_early.extract(m_next)) {
        m_stage.collect(m_next, std::move(next.mapped()));
        m_items += m_stage.itemsIn(m_next++);
    }
}

} // namespace warpfit

#pragma once

#include "core/engine/stage.h"

#include <map>

namespace warpfit {

/// Hands a stage its blocks' outputs once each and in order, however they arrive. For one thread at a time.
class Collector {
public:
    explicit Collector(Stage& stage) : m_stage(stage) {}

    void accept(std::int64_t block, BlockOutput output);

    [[nodiscard]] std::int64_t itemsCollected() const { return m_items; }

private:
    Stage& m_stage;
    std::map<std::int64_t, BlockOutput> m_early;
    std::int64_t m_next = 0;
    std::int64_t m_items = 0;
};

} // namespace warpfit

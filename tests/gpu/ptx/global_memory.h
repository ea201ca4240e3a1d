#pragma once

#include "tests/gpu/ptx/checked_memory.h"

#include <optional>
#include <vector>

namespace warpfit::ptx {

/// One card's allocations. An address holds the numbers of the card and of the allocation, which is never used again,
/// and is no valid address on the host.
class GlobalMemory {
public:
    struct Place {
        CheckedMemory& memory;
        std::uint64_t offset;
    };

    explicit GlobalMemory(int card) : m_card(card) {}

    /// The card that an address is on; nothing for one of the host's.
    [[nodiscard]] static std::optional<int> cardOf(std::uint64_t address);

    [[nodiscard]] std::uint64_t allocate(std::size_t bytes);
    /// These two throw Fault unless the address is in an allocation of this card's.
    void free(std::uint64_t address);
    [[nodiscard]] Place locate(std::uint64_t address) const;

    [[nodiscard]] std::size_t usedBytes() const { return m_usedBytes; }

private:
    int m_card;
    std::vector<std::unique_ptr<CheckedMemory>> m_allocations; ///< null once freed
    std::size_t m_usedBytes = 0;
};

} // namespace warpfit::ptx

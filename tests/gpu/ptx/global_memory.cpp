#include "tests/gpu/ptx/global_memory.h"

#include "core/base/text.h"
#include "tests/gpu/ptx/fault.h"

namespace warpfit::ptx {
namespace {

// From the top, an address has the bits 01, four for the card, 22 for the allocation and 36 for the offset.
constexpr unsigned tagShift = 62;
constexpr unsigned cardShift = 58;
constexpr unsigned allocationShift = 36;
/// An allocation starts in the middle of its addresses, so that those just before it are its own too.
constexpr std::uint64_t middle = std::uint64_t{1} << (allocationShift - 1);

std::size_t allocationOf(std::uint64_t address)
{
    return address % (std::uint64_t{1} << cardShift) >> allocationShift;
}

} // namespace

std::optional<int> GlobalMemory::cardOf(std::uint64_t address)
{
    return address >> tagShift == 1 ? std::optional(static_cast<int>(address >> cardShift & 15U)) : std::nullopt;
}

std::uint64_t GlobalMemory::allocate(std::size_t bytes)
{
    const std::uint64_t number = m_allocations.size();
    m_allocations.push_back(std::make_unique<CheckedMemory>(bytes, false));
    m_usedBytes += bytes;
    return std::uint64_t{1} << tagShift | static_cast<std::uint64_t>(m_card) << cardShift | number << allocationShift |
           middle;
}

void GlobalMemory::free(std::uint64_t address)
{
    m_usedBytes -= locate(address).memory.size();
    m_allocations[allocationOf(address)].reset();
}

GlobalMemory::Place GlobalMemory::locate(std::uint64_t address) const
{
    const std::optional<int> card = cardOf(address);
    if (card && card != m_card)
        throw Fault(concat("uses the memory of card ", *card, " on card ", m_card, "; the wrong card was current"));
    if (!card || allocationOf(address) >= m_allocations.size())
        throw Fault(address < 1U << 16U ? "uses a null pointer" : "uses a host pointer on the card");
    if (!m_allocations[allocationOf(address)])
        throw Fault("uses memory after it was freed");
    return {*m_allocations[allocationOf(address)], address % (2 * middle) - middle};
}

} // namespace warpfit::ptx

#include "tests/gpu/ptx/checked_memory.h"

#include "core/base/text.h"
#include "tests/gpu/ptx/fault.h"

#include <bit>
#include <span>
#include <utility>

namespace warpfit::ptx {
namespace {

constexpr std::uint64_t laneBits = 63;
constexpr std::uint64_t atomicBit = 64;
constexpr unsigned spanShift = 7;

/// Whether nothing orders the earlier access before one that is made now.
bool isConcurrent(std::uint64_t earlier, std::uint64_t present, const Timeline& time)
{
    const std::uint64_t span = earlier >> spanShift;
    if (span < time.launch)
        return false;
    if (span == time.now)
        return (earlier & laneBits) != (present & laneBits) || (earlier & laneBits) == severalLanes;
    return span < time.block || (span >= time.phase && span < time.warp);
}

/// What a cell keeps of two accesses that need no order: enough to show a race of a later access with either.
std::uint64_t merged(std::uint64_t earlier, std::uint64_t present, const Timeline& time)
{
    if (!isConcurrent(earlier, present, time))
        return present;
    return earlier >> spanShift == time.now ? (earlier & ~laneBits) | severalLanes : earlier;
}

} // namespace

template <class T>
CheckedMemory::Zeroed<T> CheckedMemory::zeroed(std::size_t count)
{
    Zeroed<T> values(static_cast<T*>(std::calloc(count + 1, sizeof(T))), std::free); // NOLINT(*-no-malloc)
    if (!values)
        throw std::bad_alloc();
    return values;
}

CheckedMemory::CheckedMemory(std::size_t bytes, bool isShared)
    : m_size(bytes), m_isShared(isShared), m_bytes(zeroed<std::byte>(bytes)),
      m_cells(zeroed<Cell>(bytes >> m_cellShift))
{
}

std::byte* CheckedMemory::access(std::uint64_t offset, int bytes, Access access, int lane, const Timeline& time)
{
    requireInBounds(offset, bytes);
    if (bytes >> m_cellShift == 0)
        refine(bytes);
    const Stamp stamp = time.now << spanShift | (access == Access::Atomic ? atomicBit : 0) | lane;
    for (Cell& cell : std::span(&m_cells[offset >> m_cellShift], bytes >> m_cellShift))
        check(cell, access, stamp, time);
    return &m_bytes[offset];
}

std::byte* CheckedMemory::accessAll(const std::uint64_t* offsets, std::uint32_t lanes, int bytes, Access access,
                                    const Timeline& time, int& lane)
{
    const Stamp firstOfLaunch = time.launch << spanShift;
    if (bytes >> m_cellShift == 0)
        refine(bytes);
    const bool isOneCell = !m_isShared && bytes == 1 << m_cellShift && std::cmp_less_equal(bytes, m_size);
    for (; lanes != 0; lanes &= lanes - 1) {
        const int one = std::countr_zero(lanes);
        const Stamp stamp = time.now << spanShift | one;
        // Most accesses are to a thread's own memory, or to memory that nothing in this launch has touched.
        if (isOneCell && offsets[one] <= m_size - bytes) {
            Cell& cell = m_cells[offsets[one] >> m_cellShift];
            const auto isHarmless = [=](Stamp earlier) { return earlier == stamp || earlier < firstOfLaunch; };
            if (isHarmless(cell.writer) && isHarmless(cell.reader) && (cell.writer != 0 || access == Access::Write)) {
                (access == Access::Write ? cell.writer : cell.reader) = stamp;
                continue;
            }
        }
        lane = one;
        static_cast<void>(this->access(offsets[one], bytes, access, one, time));
    }
    return m_bytes.get();
}

void CheckedMemory::check(Cell& cell, Access access, Stamp stamp, const Timeline& time) const
{
    if (m_isShared && cell.writer >> spanShift < time.block)
        cell = {};
    if (access != Access::Write && cell.writer == 0) {
        throw Fault(m_isShared ? "reads shared memory that was never written, or a barrier is missing"
                               : "reads memory that was never written");
    }
    const bool areAtomic = (cell.writer & stamp & atomicBit) != 0;
    if (!areAtomic && isConcurrent(cell.writer, stamp, time))
        reportRace("wrote", cell.writer, time);
    if (access == Access::Read) {
        cell.reader = merged(cell.reader, stamp, time);
        return;
    }
    if (isConcurrent(cell.reader, stamp, time))
        reportRace("read", cell.reader, time);
    cell.writer = areAtomic ? merged(cell.writer, stamp, time) : stamp;
}

void CheckedMemory::reportRace(const char* earlier, Stamp stamp, const Timeline& time) const
{
    if (stamp >> spanShift < time.block)
        throw Fault(concat("races with a thread of another block, which ", earlier, " the same memory"));
    throw Fault(concat("races with another thread of its block, which ", earlier, " the same ",
                       m_isShared ? "shared " : "", "memory; a barrier is missing"));
}

std::byte* CheckedMemory::forHost(std::uint64_t offset, std::size_t bytes, Access access)
{
    requireInBounds(offset, bytes);
    if (access == Access::Write) {
        refine(offset | bytes);
        for (Cell& cell : std::span(&m_cells[offset >> m_cellShift], bytes >> m_cellShift))
            cell = {Timeline::host << spanShift, 0};
    }
    return &m_bytes[offset];
}

void CheckedMemory::requireInBounds(std::uint64_t offset, std::size_t bytes) const
{
    if (offset > m_size || bytes > m_size - offset) {
        throw Fault(concat("is out of bounds, at byte ", static_cast<std::int64_t>(offset), " of ", m_size,
                           m_isShared ? " of shared memory" : ""));
    }
}

void CheckedMemory::refine(std::uint64_t boundaryBits)
{
    const auto shift = static_cast<unsigned>(std::countr_zero(boundaryBits));
    if (shift >= m_cellShift)
        return;
    Zeroed<Cell> finer = zeroed<Cell>(m_size >> shift);
    for (std::size_t i = 0; i <= m_size >> shift; ++i) {
        if (const Cell& coarse = m_cells[i >> (m_cellShift - shift)]; coarse.writer != 0)
            finer[i] = coarse;
    }
    m_cells = std::move(finer);
    m_cellShift = shift;
}

} // namespace warpfit::ptx

#pragma once

// Memory that remembers who last wrote and read each part of it, and so finds races and reads of what was never
// written.
//
// The interpreter runs one warp at a time, as far as its next barrier. Each such stretch of a warp is a span, and spans
// are numbered in the order in which they run. Whether an earlier access is ordered before the present one then follows
// from its span's number alone.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>

namespace warpfit::ptx {

/// The first span of each thing that is now running.
struct Timeline {
    static constexpr std::uint64_t host = 1; ///< the span of all copies

    std::uint64_t launch = host;
    std::uint64_t block = host;
    std::uint64_t phase = host; ///< of the block, since its last barrier
    std::uint64_t warp = host;
    std::uint64_t now = host; ///< the warp's, since it last synchronised itself
};

enum class Access : std::uint8_t { Read, Write, Atomic };

/// Stands for a lane's number where several made the same access.
constexpr int severalLanes = 32;

class CheckedMemory {
public:
    /// Shared memory counts as unwritten at the start of each block. Throws std::bad_alloc.
    CheckedMemory(std::size_t bytes, bool isShared);

    [[nodiscard]] std::size_t size() const { return m_size; }

    /// Checks and notes an aligned access by a lane of the running warp, and returns its bytes. Throws Fault.
    [[nodiscard]] std::byte* access(std::uint64_t offset, int bytes, Access access, int lane, const Timeline& time);
    /// The same for each of `lanes`, at `offsets[lane]`. Returns the memory's first byte. `lane` says whose fault it
    /// throws.
    [[nodiscard]] std::byte* accessAll(const std::uint64_t* offsets, std::uint32_t lanes, int bytes, Access access,
                                       const Timeline& time, int& lane);
    /// The bytes for a copy, which may read what was never written: the padding of a struct, say. Throws Fault.
    [[nodiscard]] std::byte* forHost(std::uint64_t offset, std::size_t bytes, Access access);

private:
    /// A span, whether the access was atomic, and a lane; 0 for no access.
    using Stamp = std::uint64_t;

    struct Cell {
        Stamp writer;
        Stamp reader;
    };

    /// From calloc, whose pages cost nothing until they are used.
    template <class T>
    using Zeroed = std::unique_ptr<T[], decltype(&std::free)>;
    template <class T>
    static Zeroed<T> zeroed(std::size_t count);

    void requireInBounds(std::uint64_t offset, std::size_t bytes) const;
    /// Makes the cells small enough that a range with these bits set in its start or length covers whole ones.
    void refine(std::uint64_t boundaryBits);
    void check(Cell& cell, Access access, Stamp stamp, const Timeline& time) const;
    [[noreturn]] void reportRace(const char* earlier, Stamp stamp, const Timeline& time) const;

    std::size_t m_size;
    bool m_isShared;
    Zeroed<std::byte> m_bytes;
    unsigned m_cellShift = 3; ///< a cell covers 2 to this power of bytes
    Zeroed<Cell> m_cells;
};

} // namespace warpfit::ptx

#include "core/io/arrays/strided.h"

#include <algorithm>
#include <cstring>
#include <vector>

namespace warpfit {
namespace {

template <std::size_t Bytes>
void transposeValues(const StridedMatrix from, std::byte* to, std::size_t toStride)
{
    constexpr std::size_t rowsAtOnce = 32; // whose current lines stay in the processor's cache
    for (std::size_t first = 0; first < from.rows; first += rowsAtOnce) {
        const std::size_t end = std::min(first + rowsAtOnce, from.rows);
        for (std::size_t column = 0; column < from.columns; ++column) {
            for (std::size_t row = first; row < end; ++row)
                std::memcpy(to + (column * toStride + row) * Bytes, from.data + (row * from.stride + column) * Bytes,
                            Bytes);
        }
    }
}

} // namespace

void readRuns(const ByteReader& read, std::uint64_t offset, std::size_t runBytes, std::uint64_t strideBytes,
              std::span<std::byte> out)
{
    if (out.empty())
        return;
    if (strideBytes == runBytes) {
        read(offset, out);
        return;
    }
    const std::size_t runs = out.size() / runBytes;
    constexpr std::size_t widestGap = 4096; // which costs about as much to copy as a call to the system does
    const std::size_t runsPerRead = strideBytes - runBytes <= widestGap ? (std::size_t{1} << 18U) / strideBytes : 0;
    if (runsPerRead < 2) {
        for (std::size_t run = 0; run < runs; ++run)
            read(offset + run * strideBytes, out.subspan(run * runBytes, runBytes));
        return;
    }
    std::vector<std::byte> buffer;
    for (std::size_t first = 0; first < runs; first += runsPerRead) {
        const std::size_t count = std::min(runsPerRead, runs - first);
        buffer.resize((count - 1) * strideBytes + runBytes);
        read(offset + first * strideBytes, buffer);
        for (std::size_t run = 0; run < count; ++run)
            std::memcpy(&out[(first + run) * runBytes], &buffer[run * strideBytes], runBytes);
    }
}

void transpose(const StridedMatrix& from, std::byte* to, std::size_t toStride)
{
    if (from.valueBytes == 1)
        transposeValues<1>(from, to, toStride);
    else if (from.valueBytes == 2)
        transposeValues<2>(from, to, toStride);
    else if (from.valueBytes == 4)
        transposeValues<4>(from, to, toStride);
    else
        transposeValues<8>(from, to, toStride);
}

} // namespace warpfit

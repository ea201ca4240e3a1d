#pragma once

// Moving the values of arrays whose order in the file is not the one that is wanted.

#include <cstdint>
#include <functional>
#include <span>

namespace warpfit {

using ByteReader = std::function<void(std::uint64_t offset, std::span<std::byte> out)>;

/// Fills `out` with runs of `runBytes`, which begin `strideBytes` apart. Close runs are read together.
void readRuns(const ByteReader& read, std::uint64_t offset, std::size_t runBytes, std::uint64_t strideBytes,
              std::span<std::byte> out);

/// A rectangle of values within a larger array.
struct StridedMatrix {
    const std::byte* data = nullptr;
    std::size_t rows = 0;
    std::size_t columns = 0;
    std::size_t stride = 0;     ///< from row to row, in values
    std::size_t valueBytes = 1; ///< 1, 2, 4 or 8
};

/// Makes each column a row of `to`, whose rows begin `toStride` values apart.
void transpose(const StridedMatrix& from, std::byte* to, std::size_t toStride);

} // namespace warpfit

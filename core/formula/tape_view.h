#pragma once

// A compiled formula as plain structs, which both devices run.

#include "core/formula/operation.h"

namespace warpfit::formula {

/// Operands and results are slots. The first slots hold one value for all points: the parameters, the constants, and
/// the terms made of those. Each later one is a register, with a value for every point of a tile. Slot ~i, which is
/// negative, is column i.
struct Instruction {
    Operation operation = Operation::Constant;
    int result = 0;
    int a = 0;
    int b = 0;
    int c = 0;
};

struct TapeView {
    const Instruction* instructions = nullptr; ///< first those that are run once
    const double* constants = nullptr;
    const int* outputs = nullptr; ///< the slot of each output
    int parameterCount = 0;
    int constantCount = 0;
    int onceCount = 0;
    int instructionCount = 0;
    int registerCount = 0;
    int outputCount = 0;

    [[nodiscard]] WARPFIT_HOST_DEVICE int uniformSlots() const { return parameterCount + constantCount + onceCount; }
    /// The number of products of the first `rows` outputs with themselves and all later outputs.
    [[nodiscard]] WARPFIT_HOST_DEVICE int productCount(int rows) const
    {
        return rows * (2 * outputCount - rows + 1) / 2;
    }
    /// The length of the interpreter's scratch array in lane values, when a tile holds `tile` of them.
    [[nodiscard]] WARPFIT_HOST_DEVICE int scratchLength(int tile) const
    {
        return uniformSlots() + registerCount * tile + productCount(outputCount);
    }
};

/// The points that a tape runs over: column number i starts at `values + starts[i]`.
struct Points {
    const double* values = nullptr;
    const std::int64_t* starts = nullptr;
    std::int64_t first = 0;
    std::int64_t count = 0;
};

/// Columns must be readable, and outputs writable, up to a multiple of this beyond `first`.
constexpr int pointsPadding = 8;

constexpr std::int64_t padded(std::int64_t points)
{
    return (points + pointsPadding - 1) / pointsPadding * pointsPadding;
}

} // namespace warpfit::formula

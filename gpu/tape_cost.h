#pragma once

#include "core/formula/tape_view.h"

namespace warpfit::gpu {

/// At least the instructions that a thread executes for each point of a tape, which is on the host.
[[nodiscard]] inline float instructionsPerPoint(const formula::TapeView& tape)
{
    using enum formula::Operation;
    float sum = 30;
    for (int i = tape.onceCount; i < tape.instructionCount; ++i) {
        const formula::Operation operation = tape.instructions[i].operation;
        const bool isCheap = operation <= Sqrt || operation == Less || operation == Select;
        const bool isVoigt = operation >= Voigt && operation <= VoigtByShare;
        sum += isVoigt ? 1500.0F : 0.0F;
        sum += isCheap ? 50.0F : (operation <= PowerSlope ? 160.0F : 400.0F);
    }
    return sum;
}

/// The same for each product of two of its outputs.
constexpr float instructionsPerProduct = 40;

} // namespace warpfit::gpu

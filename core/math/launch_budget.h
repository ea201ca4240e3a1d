#pragma once

// A display's watchdog ends a launch that runs for too long, and the card is then lost until the process ends. So no
// warp may execute more than 30 million instructions in a launch, which is about 100 ms.
//
// Long work has pause points, at which a thread may put its state aside for the next launch. Between two of those it
// says what each loop will cost before it starts on it, and gives up if that is too much. gpu/bounded_launch.cuh takes
// such work up again. On the CPU, these functions do nothing.
//
// The costs that kernels state are upper bounds on the interpreter's counts, and tests/app/launch_bound_test.cpp holds
// their sum to the limit.

#include "core/math/lanes.h"

namespace warpfit {

/// The most that a thread may spend between two pause points.
constexpr float maxStepInstructions = 20e6F;

#if defined(__CUDACC__) || defined(WARPFIT_LINT_AS_CUDA)

constexpr int threadsPerBlock = 64;

/// How far an item has got.
enum class ItemState : std::uint8_t {
    Done,
    Paused,
    Crowded, ///< the other threads of its warp took other branches, and all together took too long
    TooLong, ///< too long for a GPU thread, even with its warp to itself
};

struct ThreadBudget {
    static constexpr float cyclesPerInstruction = 6; ///< for a warp that shares its multiprocessor
    static constexpr float pauseInstructions = 8e6F;

    static constexpr int pausedItems = 0; ///< this and the next are indices into `unfinished`
    static constexpr int abandonedItems = 1;

    ItemState* state;
    unsigned* unfinished;
    unsigned firstCycle;
    float spent;       ///< instructions since the last pause point
    bool mayBeCrowded; ///< false if the thread has the warp to itself, or must not start again

    __device__ void leave(ItemState reason) const
    {
        *state = reason;
        atomicAdd(unfinished + (reason == ItemState::Paused ? pausedItems : abandonedItems), 1U);
    }

    [[nodiscard]] __device__ float warpInstructions() const
    {
        return static_cast<float>(static_cast<unsigned>(clock64()) - firstCycle) * (1 / cyclesPerInstruction);
    }
};

/// The calling thread's budget. It lies in shared memory, so that any function can reach it without an argument.
__device__ inline ThreadBudget& threadBudget()
{
    __shared__ ThreadBudget budgets[threadsPerBlock];
    return budgets[threadIdx.x];
}

#endif

/// Declares that about this many instructions come next. On a GPU, it ends the thread if they exceed the budget.
WARPFIT_HOST_DEVICE void spend([[maybe_unused]] float instructions)
{
#ifdef __CUDA_ARCH__
    ThreadBudget& budget = threadBudget();
    budget.spent += instructions;
    const bool isTooLong = budget.spent > maxStepInstructions;
    constexpr float maxWarpInstructions = ThreadBudget::pauseInstructions + maxStepInstructions;
    if (isTooLong || (budget.mayBeCrowded && budget.warpInstructions() + instructions > maxWarpInstructions)) {
        budget.leave(isTooLong ? ItemState::TooLong : ItemState::Crowded);
        asm volatile("exit;" ::: "memory");
    }
#endif
}

/// Declares the cost of a loop of `rounds` iterations.
WARPFIT_HOST_DEVICE void spend(std::int64_t rounds, float instructionsEach)
{
    spend(static_cast<float>(rounds) * instructionsEach);
}

/// Marks a pause point, and says whether to pause there. No result may depend on the answer, which is from a clock.
WARPFIT_HOST_DEVICE bool shouldPause()
{
#ifdef __CUDA_ARCH__
    ThreadBudget& budget = threadBudget();
    budget.spent = 0;
    return budget.warpInstructions() > ThreadBudget::pauseInstructions;
#else
    return false;
#endif
}

} // namespace warpfit

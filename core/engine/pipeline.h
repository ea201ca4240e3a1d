#pragma once

#include "core/base/errors.h"
#include "core/engine/sharing/exchange.h"

#include <functional>

namespace warpfit {

/// A DeviceError, and where it happened.
struct SlotFailure : DeviceError {
    SlotFailure(const DeviceError& error, std::size_t index)
        : DeviceError(error), slot(index), isOutOfMemory(dynamic_cast<const OutOfDeviceMemory*>(&error) != nullptr)
    {
    }

    std::size_t slot;
    bool isOutOfMemory;
};

/// Computes the blocks that `exchange` wants of this process, one thread to a slot: each batch goes to a slot that is
/// free. If anything throws, what has been delivered stays, and another call goes on from there.
void pumpBlocks(const Stage& stage, Exchange& exchange, std::span<Slot* const> slots, std::int64_t blocksPerBatch,
                const std::stop_token& stop);

/// Calls `body` for 0 to `count` − 1 on up to `threads` threads: for host work outside a stage.
void parallelFor(std::int64_t count, int threads, const std::function<void(std::int64_t)>& body);

/// Runs many short rounds. Each calls `part(round, i)` for each i below `parts` on up to `threads` threads, and then
/// calls `finish`.
void parallelRounds(int rounds, int parts, int threads, const std::function<void(int round, int i)>& part,
                    const std::function<void(int round)>& finish);

} // namespace warpfit

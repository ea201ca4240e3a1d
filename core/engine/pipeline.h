#pragma once

#include "core/engine/batching.h"
#include "core/engine/collector.h"
#include "core/engine/progress.h"

#include <functional>

namespace warpfit {

/// Puts the blocks that `collector` still lacks through `engine`, one thread to a slot, and returns when all are in.
/// If anything throws, what has been collected stays, and another call goes on from there.
void pumpBlocks(const Stage& stage, Collector& collector, Engine& engine, Batching batching, Progress& progress,
                const std::stop_token& stop);

/// Calls `body` for 0 to `count` − 1 on up to `threads` threads: for host work outside a stage.
void parallelFor(std::int64_t count, int threads, const std::function<void(std::int64_t)>& body);

/// For many short rounds: calls `part(round, i)` for each i below `parts` on up to `threads` threads, and then
/// `finish`.
void parallelRounds(int rounds, int parts, int threads, const std::function<void(int round, int i)>& part,
                    const std::function<void(int round)>& finish);

} // namespace warpfit

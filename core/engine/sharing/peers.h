#pragma once

#include "core/engine/block_output.h"

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>

namespace warpfit {

/// A process's place among those that share a run.
struct RankInfo {
    int rank = 0;
    int ranks = 1;
    int localRanks = 1; ///< the number of ranks on its machine
    int cardRank = 0;   ///< its number among the local ranks that see the same cards
    int cardRanks = 1;
    int threads = 1; ///< its share of the cores

    /// The first rank alone keeps the checkpoint and writes the result.
    [[nodiscard]] bool isFirst() const { return rank == 0; }
};

/// The other processes of a run. Each runs the whole job, but computes only some blocks of each stage.
/// Messages from one rank arrive in the order in which they were sent. Any thread may call any function.
class Peers {
public:
    virtual ~Peers() = default;

    [[nodiscard]] virtual RankInfo rankInfo() const = 0;
    /// Sends a message to `rank` without waiting.
    virtual void send(int rank, std::shared_ptr<const BlockOutput> message) = 0;
    /// The next message from `rank`, if it is there.
    [[nodiscard]] virtual std::optional<BlockOutput> poll(int rank) = 0;
    /// Waits for the next message from `rank`. Throws Cancelled on `stop`, or when the run is over.
    [[nodiscard]] virtual BlockOutput receive(int rank, const std::stop_token& stop) = 0;
    /// Whether the first rank has ended, or another has failed.
    [[nodiscard]] virtual bool isOver() = 0;

    void sendToAll(BlockOutput message);
};

/// For host work outside a stage: each rank makes a consecutive part of `count` outputs on its threads, and `take`s
/// those of the others.
void shareOut(Peers& peers, std::int64_t count, int threads, const std::stop_token& stop,
              const std::function<BlockOutput(std::int64_t)>& make,
              const std::function<void(std::int64_t, const BlockOutput&)>& take);

} // namespace warpfit

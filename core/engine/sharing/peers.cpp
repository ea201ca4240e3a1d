#include "core/engine/sharing/peers.h"

#include "core/engine/pipeline.h"

namespace warpfit {

void Peers::sendToAll(BlockOutput message)
{
    const auto shared = std::make_shared<const BlockOutput>(std::move(message));
    for (int rank = 0; rank < rankInfo().ranks; ++rank) {
        if (rank != rankInfo().rank)
            send(rank, shared);
    }
}

void shareOut(Peers& peers, std::int64_t count, int threads, const std::stop_token& stop,
              const std::function<BlockOutput(std::int64_t)>& make,
              const std::function<void(std::int64_t, const BlockOutput&)>& take)
{
    const RankInfo rankInfo = peers.rankInfo();
    const auto firstOf = [&](int rank) { return (count * rank + rankInfo.ranks - 1) / rankInfo.ranks; };
    std::vector<BlockOutput> own(firstOf(rankInfo.rank + 1) - firstOf(rankInfo.rank));
    parallelFor(std::ssize(own), threads, [&](std::int64_t i) { own[i] = make(firstOf(rankInfo.rank) + i); });
    for (BlockOutput& output : own)
        peers.sendToAll(std::move(output));
    for (int rank = 0; rank < rankInfo.ranks; ++rank) {
        for (std::int64_t i = firstOf(rank); rank != rankInfo.rank && i < firstOf(rank + 1); ++i)
            take(i, peers.receive(rank, stop));
    }
}

} // namespace warpfit

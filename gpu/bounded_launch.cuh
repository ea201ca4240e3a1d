#pragma once

// Work whose length is not known beforehand, in launches that are all short. See core/math/launch_budget.h.

#include "core/engine/progress.h"
#include "gpu/launch.cuh"

#include <vector>

namespace warpfit::gpu {

template <class Work>
struct Bounded {
    Work work;
    ItemState* states;
    unsigned* unfinished = nullptr;
    const std::int64_t* chosen = nullptr; ///< the items; null for all
    std::int64_t count = 0;
    int itemsPerWarp = threadsPerWarp;
    bool isFirstLaunch = true;

    __device__ void operator()(std::int64_t thread) const
    {
        const auto lane = static_cast<int>(thread % threadsPerWarp);
        const std::int64_t place = thread / threadsPerWarp * itemsPerWarp + lane;
        if (lane >= itemsPerWarp || place >= count)
            return;
        const std::int64_t item = chosen ? chosen[place] : place;
        if (!isFirstLaunch && states[item] != ItemState::Paused)
            return;
        threadBudget() = {states + item, unfinished, static_cast<unsigned>(clock64()), 0, itemsPerWarp > 1};
        if (work(item, isFirstLaunch))
            states[item] = ItemState::Done;
        else
            threadBudget().leave(ItemState::Paused);
    }
};

/// Computes items 0 to `count` − 1, and waits for them. `work(item, isNew)` starts an item or takes it up again, and
/// returns false if it has paused. Items that crowd each other out of a launch start afresh with fewer to a warp.
///
/// Returns the items that are too long for a card, which the caller must have the CPU compute. Which those are depends
/// only on each item itself. Throws Cancelled.
template <class Work>
[[nodiscard]] std::vector<std::int64_t> launchBounded(CudaSlot& slot, std::int64_t count, const Work& work,
                                                      const std::stop_token& stop = {})
{
    Bounded<Work> bounded{
        .work = work, .states = slot.allocate<ItemState>(CudaSlot::ItemStates, count), .count = count};
    std::vector<std::int64_t> tooLong;
    for (const int itemsPerWarp : {threadsPerWarp, 4, 1}) {
        bounded.itemsPerWarp = itemsPerWarp;
        bounded.isFirstLaunch = true;
        bounded.unfinished = slot.zeros<unsigned>(CudaSlot::UnfinishedItems, 2);
        std::span<const unsigned> unfinished;
        do {
            throwIfStopped(stop);
            launch(slot, (bounded.count + itemsPerWarp - 1) / itemsPerWarp * threadsPerWarp, bounded,
                   maxStepInstructions);
            unfinished = slot.download(bounded.unfinished, 2, CudaSlot::ItemOutput);
            slot.clear(bounded.unfinished + ThreadBudget::pausedItems, 1);
            bounded.isFirstLaunch = false;
        } while (unfinished[ThreadBudget::pausedItems] > 0);
        if (unfinished[ThreadBudget::abandonedItems] == 0)
            break;

        std::vector<std::int64_t> crowded;
        tooLong.clear();
        for (std::int64_t item = 0;
             const ItemState state : slot.download(bounded.states, count, CudaSlot::ItemOutput)) {
            if (state != ItemState::Done)
                (state == ItemState::Crowded ? crowded : tooLong).push_back(item);
            ++item;
        }
        if (crowded.empty())
            break;
        bounded.chosen = slot.upload<std::int64_t>(CudaSlot::ChosenItems, crowded);
        bounded.count = std::ssize(crowded);
    }
    if (!tooLong.empty())
        slot.card().noteHandoverToCpu();
    return tooLong;
}

} // namespace warpfit::gpu

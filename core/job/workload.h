#pragma once

#include "core/engine/run_context.h"

namespace warpfit {

/// What a timed run found.
struct Answer {
    bool correct = false;       ///< against the workload's known answer
    std::vector<double> values; ///< to compare between devices, in the workload's `differenceUnit`
    std::string note;
    double yieldPerItem = 1; ///< in the workload's `yieldUnit`
};

/// A workload's input, in ordinary host memory.
class Problem {
public:
    virtual ~Problem() = default;

    /// Computes the first `items` items.
    virtual void run(std::int64_t items, RunContext& context) = 0;
    /// Of the last run.
    [[nodiscard]] virtual Answer answer() const = 0;
    /// Runs the first `items` items in the dispatcher's first slot and leaves them there. Returns what computes them
    /// again with no transfer, or nothing if the workload has no such mode.
    [[nodiscard]] virtual std::function<void()> makeResident(std::int64_t /*items*/, RunContext& /*context*/)
    {
        return {};
    }
};

/// Something to time.
struct Workload {
    std::string name;
    std::string variant;
    std::string sizeUnit;      ///< what its items are, where they are not its plan's: "frames"
    std::string yieldUnit;     ///< what its rate counts, where that is not its items: "ESS"
    bool isSlow = false;       ///< so that a quick benchmark has it only when it is asked for
    std::int64_t cpuItems = 0; ///< of the headline figure; 0 for enough to last 0.2 s, or 0.5 s in a full benchmark
    std::int64_t gpuItems = 0;
    std::int64_t residentItems = 500'000; ///< enough to fill a card
    std::int64_t smallestItems = 1;       ///< of the sweep over sizes
    std::int64_t largestItems = 1;
    double tolerance = 0; ///< for the difference between two devices' answers
    std::string differenceUnit;
    bool needsDouble = false; ///< so that its speed on a GPU depends on that of double precision
    std::function<StagePlan(std::int64_t items)> plan;
    std::size_t inputBytesPerItem = 0;
    std::function<std::unique_ptr<Problem>(std::int64_t items, const std::stop_token&)> prepare;

    [[nodiscard]] std::string itemUnit() const { return sizeUnit.empty() ? plan(1).unit : sizeUnit; }
    /// "localize_11 (fixed)"
    [[nodiscard]] std::string title() const { return variant.empty() ? name : name + " (" + variant + ")"; }
};

} // namespace warpfit

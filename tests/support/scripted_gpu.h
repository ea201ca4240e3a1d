#pragma once

#include "core/job/analysis.h"

#include <atomic>
#include <climits>

namespace warpfit::test {

/// A pretend GPU that computes on the host and fails as it is told to.
class ScriptedGpu final : public GpuRuntime {
public:
    ScriptedGpu();

    GpuSurvey survey() override { return findings; }
    std::unique_ptr<Engine> open(int index, int slotCount) override;

    GpuSurvey findings; ///< one usable card, to begin with
    bool failsToStart = false;
    std::size_t maxBatchBytes = SIZE_MAX; ///< a batch with more input runs out of memory
    int batchesBeforeFailure = INT_MAX;
    std::atomic<int> batches = 0; ///< that it has taken

    /// Adds gpu:1, which takes ten times as long as gpu:0 then does. The limits above are not its own, and it never
    /// fails.
    void addSlowCard();
    std::atomic<int> slowBatches = 0;
    /// Holds gpu:0 until gpu:1 has a batch. On a busy machine, oneTBB's threads can be late enough to miss a stage.
    bool waitsForSlowCard = false;
};

/// Every analysis, on `gpus` if given, whose slots then run the CPU's kernels.
[[nodiscard]] Workbench testWorkbench(std::unique_ptr<GpuRuntime> gpus = makeAbsentGpuRuntime());

} // namespace warpfit::test

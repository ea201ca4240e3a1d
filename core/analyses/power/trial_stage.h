#pragma once

#include "core/analyses/power/trial_kernels.h"
#include "core/engine/stage.h"

namespace warpfit::power {

/// Simulates the same number of trials of each design. Trial number i has the same random numbers in all of them.
class TrialStage final : public Stage {
public:
    /// `kernels` must outlive this.
    TrialStage(std::vector<TrialDesign> designs, std::int64_t trials, std::uint64_t seed,
               const TrialFactories& kernels);

    [[nodiscard]] StagePlan plan() const override { return m_plan; }
    [[nodiscard]] std::int64_t itemsIn(std::int64_t block) const override { return taskOf(block).count; }
    [[nodiscard]] std::unique_ptr<BlockWorker> makeWorker(Slot& slot) const override;
    void collect(std::int64_t block, BlockOutput output) override;

    /// One for each design.
    [[nodiscard]] const std::vector<Tally>& tallies() const { return m_tallies; }

private:
    class Worker;

    [[nodiscard]] TrialTask taskOf(std::int64_t block) const;

    std::vector<TrialDesign> m_designs;
    std::int64_t m_trials;
    std::uint64_t m_seed;
    const TrialFactories& m_kernels;
    StagePlan m_plan;
    std::int64_t m_blocksPerDesign;
    std::vector<Tally> m_tallies;
};

} // namespace warpfit::power

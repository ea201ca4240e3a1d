#pragma once

#include "core/analyses/power/kernel/interface.h"
#include "core/analyses/power/tasks/tally.h"
#include "core/analyses/power/tasks/trial_tasks.h"
#include "core/engine/stage.h"

namespace warpfit::power {

/// Runs the same number of trials of each condition. Trial number i has the same random numbers in all of them.
class TrialStage final : public Stage {
public:
    /// `kernels` must outlive this.
    TrialStage(std::vector<TrialCondition> conditions, RunOptions options, const TrialFactories& kernels,
               std::string name = "Simulating", std::stop_token stop = {});

    [[nodiscard]] StagePlan plan() const override { return m_plan; }
    [[nodiscard]] std::int64_t itemsIn(std::int64_t block) const override;
    [[nodiscard]] std::unique_ptr<BlockWorker> makeWorker(Slot& slot) const override;
    void collect(std::int64_t block, BlockOutput output) override;
    [[nodiscard]] std::vector<KernelSample> samples() const override;

    /// One for each condition.
    [[nodiscard]] std::vector<Tally> takeTallies() { return std::move(m_tallies); }

private:
    class Worker;

    void makePlan(std::string name);
    [[nodiscard]] TrialTask taskOf(std::int64_t block) const;

    std::vector<TrialCondition> m_conditions;
    RunOptions m_options;
    const TrialFactories& m_kernels;
    std::stop_token m_stop;
    StagePlan m_plan;
    std::int64_t m_blocksPerCondition = 0;
    std::vector<Tally> m_tallies;
};

} // namespace warpfit::power

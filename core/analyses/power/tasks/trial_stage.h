#pragma once

#include "core/analyses/power/kernel/interface.h"
#include "core/analyses/power/tasks/tally.h"
#include "core/analyses/power/tasks/trial_tasks.h"
#include "core/engine/stage.h"
#include "core/engine/typed_stage.h"

namespace warpfit::power {

/// Runs the same number of trials of each condition. Trial number i has the same random numbers in all of them.
/// A block holds the sums over its trials, and any values that are kept of each.
class TrialStage final : public TypedStage<TypedBlock<std::int64_t, float>> {
public:
    /// `kernels` must outlive this.
    TrialStage(std::vector<TrialCondition> conditions, RunOptions options, const TrialFactories& kernels,
               std::string name = "Simulating", std::stop_token stop = {});

    [[nodiscard]] std::int64_t itemsIn(std::int64_t block) const override;
    [[nodiscard]] std::unique_ptr<BlockWorker> makeWorker(Slot& slot) const override;
    [[nodiscard]] std::vector<KernelSample> samples() const override;

    /// One for each condition.
    [[nodiscard]] std::vector<Tally> takeTallies() { return std::move(m_tallies); }

private:
    class Worker;

    void take(std::int64_t number, Block block) override;

    void makePlan(std::string name);
    [[nodiscard]] TrialTask taskOf(std::int64_t block) const;

    std::vector<TrialCondition> m_conditions;
    RunOptions m_options;
    const TrialFactories& m_kernels;
    std::stop_token m_stop;
    std::int64_t m_blocksPerCondition = 0;
    std::vector<Tally> m_tallies;
};

} // namespace warpfit::power

#pragma once

#include "core/analyses/power/tasks/trial_stage.h"
#include "core/engine/dispatcher.h"

namespace warpfit::power {

/// Runs the stages of one job, and counts their trials.
class TrialRunner {
public:
    /// Both must outlive this.
    TrialRunner(Dispatcher& dispatcher, const TrialFactories& kernels) : m_dispatcher(dispatcher), m_kernels(kernels) {}

    /// A tally for each condition. `name` is shown while it runs.
    [[nodiscard]] std::vector<Tally> run(std::vector<TrialCondition> conditions, RunOptions options,
                                         std::string name = "Simulating")
    {
        if (conditions.empty())
            return {};
        TrialStage stage(std::move(conditions), std::move(options), m_kernels, std::move(name),
                         m_dispatcher.stopToken());
        m_dispatcher.run(stage);
        m_trials += stage.plan().items;
        return stage.takeTallies();
    }

    [[nodiscard]] std::int64_t trials() const { return m_trials; }
    [[nodiscard]] const TrialFactories& kernels() const { return m_kernels; }
    [[nodiscard]] Dispatcher& dispatcher() const { return m_dispatcher; }
    void warn(std::string warning) const { m_dispatcher.progress().warn(std::move(warning)); }

private:
    Dispatcher& m_dispatcher;
    const TrialFactories& m_kernels;
    std::int64_t m_trials = 0;
};

} // namespace warpfit::power

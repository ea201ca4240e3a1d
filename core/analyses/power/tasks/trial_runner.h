#pragma once

#include "core/analyses/power/tasks/trial_stage.h"
#include "core/engine/run_context.h"

namespace warpfit::power {

/// Runs the stages of one job, and counts their trials.
class TrialRunner {
public:
    /// `context` and `kernels` must outlive this object.
    TrialRunner(RunContext& context, const TrialFactories& kernels) : m_context(context), m_kernels(kernels) {}

    /// A tally for each condition. `name` is shown while it runs.
    [[nodiscard]] std::vector<Tally> run(std::vector<TrialCondition> conditions, RunOptions options,
                                         std::string name = "Simulating")
    {
        if (conditions.empty())
            return {};
        TrialStage stage(std::move(conditions), std::move(options), m_kernels, std::move(name), m_context.stopToken());
        m_context.dispatcher().run(stage);
        m_trials += stage.plan().items;
        return stage.takeTallies();
    }

    /// The same, for tallies whose rate of efficacy with futility ignored is wanted. A trial that drops futile arms
    /// cannot be followed as if it had not, so it is run again without the rule.
    [[nodiscard]] std::vector<Tally> runWithNonbinding(const std::vector<TrialCondition>& conditions,
                                                       const RunOptions& options,
                                                       const std::string& name = "Simulating")
    {
        std::vector<Tally> tallies = run(conditions, options, name);
        std::vector<TrialCondition> again;
        std::vector<Tally*> places;
        for (std::size_t i = 0; i < conditions.size(); ++i) {
            if (conditions[i].design.rules.adaptation.kind == Adaptation::Kind::DropFutile) {
                again.push_back(conditions[i].withoutFutility());
                places.push_back(&tallies[i]);
            }
        }
        for (std::size_t i = 0; const Tally& tally : run(std::move(again), options.plain(), name))
            places[i++]->sums[sumIndex(Sum::Nonbinding)] = tally.sums[sumIndex(Sum::Nonbinding)];
        return tallies;
    }

    [[nodiscard]] std::int64_t trials() const { return m_trials; }
    [[nodiscard]] const TrialFactories& kernels() const { return m_kernels; }
    [[nodiscard]] RunContext& context() const { return m_context; }
    void warn(std::string warning) const { m_context.progress().warn(std::move(warning)); }

private:
    RunContext& m_context;
    const TrialFactories& m_kernels;
    std::int64_t m_trials = 0;
};

} // namespace warpfit::power

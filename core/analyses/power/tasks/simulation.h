#pragma once

#include "core/analyses/power/settings/simulation_spec.h"
#include "core/analyses/power/tasks/trial_runner.h"
#include "core/job/task.h"

namespace warpfit::power {

/// Simulates the trials of each condition, after calibrating its threshold or searching for its size if the job asks.
class SimulationTask final : public TaskOf<SimulationSpec, TrialKernels> {
public:
    using TaskOf::TaskOf;

    [[nodiscard]] AnalysisOutput run(RunContext& context) const override;
    [[nodiscard]] std::vector<std::string> extraFiles() const override;
};

/// Gives the result its table, and those of its looks and arms. Unless the job declines them, it also simulates the
/// nulls and the stress test.
void addTables(const Study& study, const std::vector<TrialCondition>& conditions, const std::vector<Tally>& tallies,
               TrialRunner& runner, Result& result);

/// Adds the column `events`, with those of each condition's last look.
void addEvents(const std::vector<TrialCondition>& conditions, Result& result);

/// Adds the table `factors`, with each condition's calibration.
void addFactors(const std::vector<TrialCondition>& conditions, Result& result);

/// The initial fields of the summary's `result`, to which a task adds its own.
[[nodiscard]] Json summaryOf(TaskKind task, PosteriorEngine engine, std::size_t conditions,
                             const AnalysisOutput& output);

/// Records in `output` how the stages so far were computed. Later stages only check their results, and are left out.
void noteComputing(const TrialRunner& runner, const RunOptions& options, AnalysisOutput& output);

} // namespace warpfit::power

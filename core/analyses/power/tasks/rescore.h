#pragma once

#include "core/analyses/power/settings/stored_job.h"
#include "core/analyses/power/tasks/trial_runner.h"
#include "core/job/task.h"

namespace warpfit::power {

/// Decides the trials that an earlier result holds by other rules.
class RescoreTask final : public TaskOf<RescoreSpec, TrialKernels> {
public:
    using TaskOf::TaskOf;

    [[nodiscard]] AnalysisOutput run(RunContext& context) const override;
    [[nodiscard]] std::vector<std::string> extraFiles() const override;
};

/// The trials in `stored`, decided as `decision` says. Throws InputError, which blames `source` for the data.
[[nodiscard]] AnalysisOutput rescore(const Result& stored, const Node& decision, const Place& source,
                                     TrialRunner& runner);

} // namespace warpfit::power

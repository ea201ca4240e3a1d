#pragma once

#include "core/analyses/localize/kernel/interface.h"
#include "core/analyses/localize/settings/task_specs.h"
#include "core/job/task.h"

namespace warpfit::localize {

/// Fits the spots of a movie or a stack of regions, or takes those of an earlier result or another program, and
/// postprocesses them.
class SpotFitTask final : public TaskOf<SpotFitSpec, SpotKernels> {
public:
    using TaskOf::TaskOf;

    [[nodiscard]] AnalysisOutput run(RunContext& context) const override;
    [[nodiscard]] std::vector<std::string> extraFiles() const override;
};

/// The earlier result that the job's input is, if it is one. Throws InputError.
[[nodiscard]] std::optional<std::filesystem::path> earlierResultIn(const InputList& input);

} // namespace warpfit::localize

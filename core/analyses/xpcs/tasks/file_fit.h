#pragma once

#include "core/analyses/xpcs/kernel/interface.h"
#include "core/analyses/xpcs/settings/xpcs_spec.h"
#include "core/job/task.h"

namespace warpfit::xpcs {

/// Fits each of the job's files by least squares, and then samples its posterior if the job asks for that.
class MapFitTask final : public TaskOf<XpcsSpec, MapKernels> {
public:
    using TaskOf::TaskOf;

    [[nodiscard]] AnalysisOutput run(RunContext& context) const override;
};

/// What the names of a file's arrays start with, in a result of so many files.
[[nodiscard]] std::string arrayPrefix(std::size_t file, std::size_t files);

} // namespace warpfit::xpcs

#pragma once

#include "core/analyses/xpcs/kernel/interface.h"
#include "core/analyses/xpcs/settings/xpcs_spec.h"
#include "core/job/task.h"

namespace warpfit::xpcs {

constexpr const char* g2FileName = "g2.csv";
constexpr const char* mapsFileName = "maps.h5";

/// Fits each of the job's files of correlations on its own.
class FitTask final : public TaskOf<XpcsSpec, MapKernels> {
public:
    using TaskOf::TaskOf;

    [[nodiscard]] AnalysisOutput run(RunContext& context) const override;
    [[nodiscard]] std::vector<std::string> extraFiles() const override { return {g2FileName}; }
};

/// Correlates the frames of a movie, and then fits the job's model if it has one.
class CorrelateTask final : public TaskOf<XpcsSpec, MapKernels> {
public:
    CorrelateTask(XpcsSpec spec, CorrelationSpec correlation, MapFactories kernels)
        : TaskOf(std::move(spec), std::move(kernels)), m_correlation(std::move(correlation))
    {
    }

    [[nodiscard]] AnalysisOutput run(RunContext& context) const override;
    [[nodiscard]] std::vector<std::string> extraFiles() const override { return {g2FileName, mapsFileName}; }

private:
    CorrelationSpec m_correlation;
};

} // namespace warpfit::xpcs

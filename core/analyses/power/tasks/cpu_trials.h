#pragma once

#include "core/analyses/power/tasks/trial_runner.h"

namespace warpfit::power {

/// Runs trials on the CPU, apart from any job.
class CpuTrials {
public:
    CpuTrials(Performance performance, const std::stop_token& stop)
        : m_dispatcher(onCpu(std::move(performance)), *m_gpus, m_progress, stop)
    {
    }

    [[nodiscard]] TrialRunner& runner() { return m_runner; }

private:
    [[nodiscard]] static Performance onCpu(Performance performance)
    {
        performance.device = {DeviceRequest::Kind::Cpu};
        return performance;
    }

    std::unique_ptr<GpuRuntime> m_gpus = makeAbsentGpuRuntime();
    TrialFactories m_kernels{cpuTrialKernels};
    Progress m_progress;
    Dispatcher m_dispatcher;
    TrialRunner m_runner{m_dispatcher, m_kernels};
};

} // namespace warpfit::power

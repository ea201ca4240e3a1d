#include "core/engine/run_context.h"

namespace warpfit {
namespace {

Performance onCpu(Performance performance)
{
    performance.device = {DeviceRequest::Kind::Cpu};
    return performance;
}

} // namespace

RunContext::RunContext(RunSetup setup) : m_setup(std::move(setup)), m_dispatcher(m_setup) {}

std::filesystem::path RunContext::scratchFolder() const
{
    std::error_code ignored; // a task that needs the folder says what is wrong with it
    return m_setup.scratchFolder.empty() ? std::filesystem::temp_directory_path(ignored) : m_setup.scratchFolder;
}

void RunContext::requireMemory(double bytes, std::string_view purpose) const
{
    m_setup.performance.requireMemory(bytes, purpose, m_setup.job);
}

void RunContext::addInput(const std::filesystem::path& path) const
{
    if (m_setup.journal)
        m_setup.journal->addInput(path);
}

void RunContext::finishReading() const
{
    if (m_setup.journal)
        m_setup.journal->finishReading();
}

CpuRun::CpuRun(Performance performance, std::stop_token stop)
    : m_context({onCpu(std::move(performance)), *m_noGpus, m_progress, std::move(stop), {"job"}})
{
}

} // namespace warpfit

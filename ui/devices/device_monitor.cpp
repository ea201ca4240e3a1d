#include "ui/devices/device_monitor.h"

namespace warpfit::ui {

DeviceMonitor::DeviceMonitor(const Workbench& workbench) : m_workbench(workbench)
{
    connect(&m_timer, &QTimer::timeout, this, &DeviceMonitor::survey);
    setWatched(false);
}

void DeviceMonitor::setWatched(bool watched)
{
    m_timer.start(watched ? 1000 : 5000);
    survey();
}

void DeviceMonitor::survey()
{
    if (!m_survey.isRunning()) {
        m_survey.start([&workbench = m_workbench](const std::stop_token& /*stop*/) { return surveyDevices(workbench); },
                       [this](const DevicesReport& report) { Q_EMIT surveyed(report); }, {});
    }
}

} // namespace warpfit::ui

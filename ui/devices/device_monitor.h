#pragma once

#include "core/job/devices_report.h"
#include "ui/common/background_task.h"

#include <QTimer>

namespace warpfit::ui {

/// Surveys the devices in the background, from the moment the window is up.
class DeviceMonitor : public QObject {
    Q_OBJECT

public:
    explicit DeviceMonitor(const Workbench& workbench);

    /// Each second while someone watches closely, else now and then for the status bar.
    void setWatched(bool watched);

Q_SIGNALS:
    void surveyed(const warpfit::DevicesReport& report);

private:
    void survey();

    const Workbench& m_workbench;
    QTimer m_timer;
    BackgroundTask m_survey;
};

} // namespace warpfit::ui

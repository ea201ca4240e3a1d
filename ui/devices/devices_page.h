#pragma once

#include "ui/devices/device_monitor.h"

#include <QWidget>

class QBoxLayout;
class QLabel;

namespace warpfit::ui {

class FactsView;
class GpuCard;

/// A card for the CPU and for every GPU, usable or not.
class DevicesPage : public QWidget {
    Q_OBJECT

public:
    DevicesPage(const Workbench& workbench, DeviceMonitor& monitor);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void showReport(const DevicesReport& report);

    const Workbench& m_workbench;
    DeviceMonitor& m_monitor;
    QLabel* m_diagnosis;
    QLabel* m_cpuTitle;
    FactsView* m_cpuFacts;
    QBoxLayout* m_gpuColumn;
    std::vector<GpuCard*> m_cards;
    std::string m_diagnostics;
};

} // namespace warpfit::ui

#pragma once

#include "core/benchmark/benchmark.h"
#include "ui/common/page.h"
#include "ui/common/task_queue.h"
#include "ui/devices/device_monitor.h"

class QBoxLayout;
class QCheckBox;
class QComboBox;
class QLabel;
class QPushButton;
class QTableWidget;

namespace warpfit::ui {

class PlotWidget;

/// Runs the benchmark through the queue, and charts it while it runs.
class BenchmarkPage : public QWidget, public Exportable {
    Q_OBJECT

public:
    BenchmarkPage(const Workbench& workbench, TaskQueue& queue, DeviceMonitor& devices);

    void exportContent() override;
    /// Times a job on the chosen devices. It takes the place of any benchmark in the queue.
    void startJob(const JobText& job);

private:
    [[nodiscard]] QLayout* makeChoices();
    void addDeviceChoice(const QString& id, const QString& name);
    [[nodiscard]] BenchmarkOptions options() const;
    void start(const BenchmarkOptions& chosen);
    void askForOverlay();
    void showMeasurements();
    void onTaskEnded(const Task& task);
    void refreshButtons();
    void poll();
    void drawCharts();
    void fillTable();

    const Workbench& m_workbench;
    TaskQueue& m_queue;
    QList<QCheckBox*> m_workloads;
    QList<QCheckBox*> m_devices;
    QBoxLayout* m_deviceRow;
    QComboBox* m_length;
    QPushButton* m_start;
    QPushButton* m_stop;
    QPushButton* m_export;
    QComboBox* m_charted;
    PlotWidget* m_againstTime;
    PlotWidget* m_againstSize;
    QTableWidget* m_table;
    QLabel* m_remarks;
    int m_taskId = 0; ///< while one is waiting or running
    bool m_following = true;
    std::shared_ptr<BenchmarkMonitor> m_monitor;
    Measurements m_own;
    Measurements m_others;       ///< of other machines
    Measurements m_measurements; ///< both
    BackgroundTask m_exporting;
};

} // namespace warpfit::ui

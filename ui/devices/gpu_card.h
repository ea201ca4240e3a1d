#pragma once

#include "core/job/devices_report.h"
#include "ui/common/background_task.h"

#include <QWidget>

#include <deque>

class QLabel;
class QPushButton;

namespace warpfit::ui {

class FactsView;
class PlotWidget;

/// One GPU's readings, with a chart of the last minute and a button to test it.
class GpuCard : public QWidget {
    Q_OBJECT

public:
    explicit GpuCard(const Workbench& workbench);

    void showReadings(const DevicesReport& report, std::size_t card);

private:
    struct Reading {
        double atSeconds;
        GpuInfo gpu;
    };

    void drawHistory();
    void test();

    const Workbench& m_workbench;
    QLabel* m_title;
    FactsView* m_facts;
    PlotWidget* m_plot;
    QPushButton* m_test;
    QLabel* m_verdict;
    Stopwatch m_clock;
    std::deque<Reading> m_history;
    BackgroundTask m_testing;
};

} // namespace warpfit::ui

#pragma once

#include "ui/common/page.h"
#include "ui/common/task_queue.h"
#include "ui/devices/device_monitor.h"
#include "ui/shell/file_opener.h"
#include "ui/shell/recovery.h"

#include <QMainWindow>

class QComboBox;
class QLabel;
class QSplitter;
class QStackedWidget;

namespace warpfit::ui {

class BenchmarkPage;
class JobPage;
class Sidebar;

class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    explicit MainWindow(Desktop desktop);
    ~MainWindow() override;

    void open(const QStringList& paths) { m_opener.open(paths); }

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void buildPages();
    void buildMenus();
    void buildToolBar();
    void resetLayout();
    void refreshActions();
    void showDevices(const DevicesReport& report);
    void askToOpen();
    void exportShown();
    void closeJob();
    void applyPreferences();
    void editPreferences();
    void showHelp();
    void copyCommand();
    void exportForCluster();
    void offerRecovery();
    [[nodiscard]] JobPage* currentJob() const;

    Desktop m_desktop;
    std::filesystem::path m_usualResultsFolder;
    Recovery m_recovery;
    TaskQueue m_queue;
    DeviceMonitor m_devices;
    FileOpener m_opener;
    QStackedWidget* m_pages;
    Sidebar* m_sidebar;
    QSplitter* m_across;
    QSplitter* m_down;
    QComboBox* m_deviceChoice;
    QLabel* m_deviceStatus;
    QAction* m_open = nullptr;
    QAction* m_run = nullptr;
    QAction* m_cancel = nullptr;
    QAction* m_resume = nullptr;
    QAction* m_export = nullptr;
    BenchmarkPage* m_benchmark = nullptr;
    QList<QAction*> m_jobActions;
    QList<QAction*> m_soundJobActions; ///< which need a job that passes its checks
};

} // namespace warpfit::ui

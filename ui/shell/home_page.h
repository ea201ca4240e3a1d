#pragma once

#include "core/job/devices_report.h"

#include <QWidget>

class QBoxLayout;
class QLabel;

namespace warpfit::ui {

/// Where a visit starts: open something, begin a job, or try an example.
class HomePage : public QWidget {
    Q_OBJECT

public:
    explicit HomePage(const Workbench& workbench);

    void showDevices(const DevicesReport& report);
    /// Puts the file first among the recent ones, which are kept between visits.
    void remember(const QStringList& paths);

Q_SIGNALS:
    void openRequested();
    void fileChosen(const QString& path);
    void newJobRequested(const QString& analysis);
    void exampleChosen(const QString& name);

protected:
    void showEvent(QShowEvent* event) override;

private:
    [[nodiscard]] QWidget* exampleCard(const Example& example);
    void listRecentFiles();

    QLabel* m_devices;
    QBoxLayout* m_recent;
};

} // namespace warpfit::ui

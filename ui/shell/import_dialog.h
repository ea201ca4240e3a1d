#pragma once

#include "ui/common/background_task.h"
#include "ui/common/page.h"

#include <QDialog>

class QBoxLayout;
class QComboBox;
class QLabel;
class QPushButton;

namespace warpfit::ui {

class FactsView;

/// Shows what data files hold, and makes a job of them.
class ImportDialog : public QDialog {
    Q_OBJECT

public:
    ImportDialog(const Desktop& desktop, QStringList files, QWidget* parent);

    [[nodiscard]] const JobText& job() const { return m_job; }

private:
    void showInspection(const Json& inspection);
    void makeJob();
    void showProblem(const QString& message);

    const Desktop& m_desktop;
    QStringList m_files;
    const Analysis* m_analysis = nullptr;
    JobText m_job;
    FactsView* m_facts;
    QComboBox* m_dataset;
    QLabel* m_message;
    QBoxLayout* m_columns;
    JobPreview* m_preview = nullptr;
    QPushButton* m_create;
    BackgroundTask m_inspecting;
};

} // namespace warpfit::ui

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
    /// Text that cannot be read may still be, with other settings.
    void offerAnyway();
    void chooseAnalysis();
    void edit(const std::string& key, const std::optional<Node>& value);
    void showJob();
    void showProblem(const QString& message);

    const Desktop& m_desktop;
    QStringList m_files;
    JobText m_job;
    FactsView* m_facts;
    Json m_inspection;
    QComboBox* m_analyses;
    QComboBox* m_dataset;
    QLabel* m_message;
    QBoxLayout* m_columns;
    JobPreview* m_preview = nullptr;
    QPushButton* m_create;
    BackgroundTask m_inspecting;
    BackgroundTask m_listing;
};

} // namespace warpfit::ui

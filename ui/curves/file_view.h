#pragma once

#include "core/tables/data_table.h"
#include "ui/common/background_task.h"
#include "ui/common/page.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QPlainTextEdit;
class QSpinBox;
class QTableWidget;

namespace warpfit::ui {

/// The start of a job's first file, as it is written and as it is read, with the reader's guesses and the columns'
/// roles to change.
class FileView : public QWidget {
    Q_OBJECT

public:
    FileView();

    void showJob(const Settings& settings);

Q_SIGNALS:
    void edited(const std::string& key, const std::optional<warpfit::Node>& value);

private:
    void offer(const std::string& key, const QString& otherwise, const std::vector<std::string>& choices);
    void showFile();
    void showTable();

    QComboBox* m_tables;
    std::map<std::string, QComboBox*> m_choices; ///< by key
    QSpinBox* m_skipped;
    QPlainTextEdit* m_raw;
    QTableWidget* m_parsed;
    QLabel* m_note;
    Node m_job;
    tables::TableFile m_file;
    BackgroundTask m_reading;
};

} // namespace warpfit::ui

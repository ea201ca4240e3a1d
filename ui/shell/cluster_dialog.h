#pragma once

#include "core/job/slurm.h"

#include <QDialog>

class QCheckBox;
class QLabel;
class QLineEdit;
class QPlainTextEdit;

namespace warpfit::ui {

/// Job > Export for Cluster: writes an sbatch script, and beside it the job as it stands.
class ClusterDialog : public QDialog {
    Q_OBJECT

public:
    /// `suggestion` is a path for the script.
    ClusterDialog(Job job, std::filesystem::path suggestion, QWidget* parent);

private:
    /// Throws InputError.
    [[nodiscard]] std::string scriptAt(const std::filesystem::path& path) const;
    void preview();
    void save(const std::filesystem::path& path);

    Job m_job;
    std::filesystem::path m_suggestion;
    std::vector<QLineEdit*> m_lines; ///< for each of the options' fields
    QLineEdit* m_others;
    QCheckBox* m_array;
    QPlainTextEdit* m_script;
    QLabel* m_problem;
    QPushButton* m_save = nullptr;
};

} // namespace warpfit::ui

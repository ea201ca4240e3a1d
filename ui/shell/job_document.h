#pragma once

#include "core/job/job.h"
#include "ui/common/background_task.h"

#include <QFileSystemWatcher>
#include <QTextDocument>

namespace warpfit::ui {

/// A job being edited. Its text is the truth: the form and the YAML editor both change that, with one undo history.
class JobDocument : public QObject {
    Q_OBJECT

public:
    /// `file` is empty for a job that has not been saved.
    JobDocument(const Workbench& workbench, const JobText& job, std::filesystem::path file, QString name);

    [[nodiscard]] QTextDocument* text() { return &m_text; }
    [[nodiscard]] JobText snapshot() const;
    [[nodiscard]] const QString& name() const { return m_name; }
    [[nodiscard]] const std::filesystem::path& file() const { return m_file; }
    [[nodiscard]] const std::filesystem::path& folder() const { return m_folder; }
    [[nodiscard]] bool isModified() const { return m_text.isModified(); }

    /// Nothing while the text is not a YAML mapping.
    [[nodiscard]] const std::optional<Node>& root() const { return m_root; }
    /// The last that the text named; null if it never has.
    [[nodiscard]] const Analysis* analysis() const { return m_analysis; }
    /// What the last check found: one or the other.
    [[nodiscard]] const std::optional<Job>& job() const { return m_job; }
    [[nodiscard]] const std::optional<InputError>& problem() const { return m_problem; }

    /// Removes the key if there is no value. Throws InputError if the text does not allow it.
    void setValue(const std::string& key, const std::optional<Node>& value);
    /// Makes several such edits as one step to undo.
    void setValues(const Edits& edits);
    /// The text that the file had when it was last read or saved.
    [[nodiscard]] const std::string& savedYaml() const { return m_savedYaml; }
    void setSavedYaml(std::string yaml) { m_savedYaml = std::move(yaml); }
    /// The file's text, if another program has changed that since.
    [[nodiscard]] std::optional<std::string> changeOnDisk() const;
    /// Takes up such a change, unless the job has edits of its own.
    void followFile();
    /// Makes paths relative to the file, if that is in another folder. Throws OutputError.
    void saveAs(const std::filesystem::path& file);

Q_SIGNALS:
    void changed();
    /// Soon after each change.
    void checked();
    /// Something happened to the file or beside it.
    void fileTouched();

private:
    void reread();
    void watchFile();
    /// If the text is another program's file, replaces it by the job that it stands for.
    void adoptTranslation();
    void replaceText(const std::string& yaml);

    const Workbench& m_workbench;
    QTextDocument m_text;
    std::string m_savedYaml; ///< with the line ends that the editor drops
    std::filesystem::path m_file;
    std::filesystem::path m_folder;
    QString m_name;
    std::optional<Node> m_root;
    std::vector<std::string> m_differences; ///< between the two, if it is
    const Analysis* m_analysis = nullptr;
    std::optional<Job> m_job;
    std::optional<InputError> m_problem;
    QFileSystemWatcher m_watcher;
    BackgroundTask m_check;
};

/// A job file's name without its ending, or its folder's name if it is just job.yaml or result.h5.
[[nodiscard]] QString jobNameFor(const std::filesystem::path& file);

/// One path or a list, in natural order, and relative to `folder` where they are inside it.
[[nodiscard]] Node filesNode(const QStringList& paths, const std::filesystem::path& folder);

} // namespace warpfit::ui

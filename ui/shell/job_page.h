#pragma once

#include "ui/common/page.h"
#include "ui/common/task_queue.h"
#include "ui/shell/earlier_runs.h"
#include "ui/shell/job_document.h"

class QLabel;
class QSplitter;

namespace warpfit::ui {

class JobEditor;
class ResultTabs;

/// One job: its settings, its preview and its runs.
class JobPage : public QWidget {
    Q_OBJECT

public:
    struct Run {
        QString name;
        std::filesystem::path folder;
        std::optional<Node> job; ///< that it was run with
        int taskId = 0;
        Task::State state = Task::State::Waiting;
        QString message;
        /// Filled by the worker, and emptied once it is shown; later it is read from the folder.
        std::shared_ptr<Result> fresh;
        bool hasTrace = false;
        JobText text; ///< of a run that was queued here
        QString device;
        bool hasCheckpoint = false;
        bool isEarlier = false; ///< found on disk, so that its job has every default filled in
    };

    JobPage(const Desktop& desktop, TaskQueue& queue, std::unique_ptr<JobDocument> document);
    ~JobPage() override;

    [[nodiscard]] JobDocument& document() const { return *m_document; }
    [[nodiscard]] const std::vector<Run>& runs() const { return m_runs; }

    /// Queues a snapshot of the job. `device` overrides the job's, unless it is empty.
    void run(const QString& device);
    /// Whether a run was cancelled or failed, and left a checkpoint.
    [[nodiscard]] bool canResume() const;
    /// Queues that run again, with the job that it had.
    void resume();
    /// Whether a run is waiting or under way.
    [[nodiscard]] bool isRunning() const;
    void cancelRuns();
    /// Lists those that are of this job's analysis.
    void adoptRuns(const std::vector<EarlierRun>& runs);
    /// Lists a result that was opened from a file as the job's first run.
    void adoptResult(const std::shared_ptr<Result>& result, const std::filesystem::path& file);
    void showRun(int index);
    /// The job and its runs, for `restore` after a crash. Runs that had not ended are queued again.
    [[nodiscard]] Json state() const;
    void restore(const Json& state);
    /// The job as it stands, with the device put over it unless that is empty.
    [[nodiscard]] JobText snapshot(const QString& device);
    /// The line that runs it with warpfit-cli. Unsaved settings go to a file of their own first. Throws OutputError.
    [[nodiscard]] QString command(const QString& device);
    /// Asks for a name if the job has none, or `askName` is set. Asks too before it replaces another program's changes.
    void save(bool askName);
    void resetLayout();
    /// Pages start with their panes as the user last dragged them, until this is called.
    static void forgetLayout();

Q_SIGNALS:
    /// To be opened and run.
    void newJobRequested(const warpfit::JobText& job);
    void runsChanged();

private:
    void enqueue(Run run);
    void start(Run& run);
    void followTrace();
    void onTaskEnded(const Task& task);
    void showBanner();
    [[nodiscard]] bool isOutOfDate(const Run& run) const;
    /// Brings the document up to date with the form, and then with its file.
    void catchUp();
    [[nodiscard]] std::filesystem::path nextRunFolder() const;

    const Desktop& m_desktop;
    TaskQueue& m_queue;
    std::unique_ptr<JobDocument> m_document;
    JobEditor* m_editor;
    ResultTabs* m_tabs;
    QLabel* m_banner;
    QSplitter* m_splitter;
    std::vector<Run> m_runs;
    std::filesystem::path m_adoptedFile;
    int m_shownRun = -1;
    BackgroundTask m_loading;
};

} // namespace warpfit::ui

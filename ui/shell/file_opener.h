#pragma once

#include "ui/common/background_task.h"
#include "ui/common/page.h"
#include "ui/common/task_queue.h"
#include "ui/shell/earlier_runs.h"

#include <deque>

namespace warpfit::ui {

class JobPage;

/// Makes job pages: of files, of examples, or new.
class FileOpener : public QObject {
    Q_OBJECT

public:
    /// Dialogs appear over `window`.
    FileOpener(const Desktop& desktop, TaskQueue& queue, QWidget* window);

    /// A job opens in the editor and a result with its views. All the data files go to the import dialog, for one job.
    void open(const QStringList& paths);
    void openExample(const QString& name);
    void newJob(const QString& analysis);
    /// From a JobPage's `state`. Throws if that is damaged.
    void restore(const Json& state);

Q_SIGNALS:
    void opened(warpfit::ui::JobPage* page);
    void filesUsed(const QStringList& paths);

private:
    /// What a job or result file holds.
    struct Contents {
        std::filesystem::path file;
        JobText job;
        std::shared_ptr<Result> result;
        std::vector<EarlierRun> runs;
    };

    void load(std::function<Contents()> read);
    void importData(const QStringList& paths);
    JobPage* makePage(const JobText& job, const std::filesystem::path& file, const QString& name);

    const Desktop& m_desktop;
    TaskQueue& m_queue;
    QWidget* m_window;
    std::deque<BackgroundTask> m_loads;
};

} // namespace warpfit::ui

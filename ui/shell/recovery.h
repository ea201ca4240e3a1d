#pragma once

#include "core/io/data/json.h"
#include "ui/common/background_task.h"

#include <QLockFile>
#include <QTimer>

namespace warpfit::ui {

/// Keeps a copy of a window's jobs, apart from the user's files, and finds the copies of windows that are gone.
class Recovery : public QObject {
    Q_OBJECT

public:
    /// `jobs` gives a list, and is asked every two seconds.
    Recovery(std::filesystem::path folder, std::function<Json()> jobs);

    /// The jobs of windows that ended with work to lose. No other window gets them meanwhile.
    [[nodiscard]] Json claimAbandoned();
    /// Deletes the files of those. Any that were restored are in this window's copy first.
    void dropClaimed();

    /// For a window that closes: leaves its copy for the next start, or deletes it.
    void finish(bool keep);

Q_SIGNALS:
    void failed(const QString& message);

private:
    [[nodiscard]] std::string text() const;
    void save();

    std::filesystem::path m_folder;
    std::filesystem::path m_file;
    std::function<Json()> m_jobs;
    QLockFile m_lock;
    std::map<std::filesystem::path, std::unique_ptr<QLockFile>> m_claimed;
    std::string m_saved;
    /// Of the write that may be under way: whether it is still wanted.
    std::shared_ptr<std::pair<std::mutex, bool>> m_writing = std::make_shared<std::pair<std::mutex, bool>>();
    QTimer m_timer;
    BackgroundTask m_saving;
};

} // namespace warpfit::ui

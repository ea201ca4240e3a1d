#pragma once

#include "core/job/run_job.h"

#include <QObject>

#include <optional>

namespace warpfit::ui {

/// Work off the GUI thread, of which only the latest counts: starting again, or being destroyed, asks the earlier work
/// to stop and drops its result. Work must own all that it uses, but for the workbench.
class BackgroundTask {
public:
    BackgroundTask() = default;
    ~BackgroundTask() { cancel(); }
    BackgroundTask(const BackgroundTask&) = delete;
    BackgroundTask& operator=(const BackgroundTask&) = delete;

    /// Calls `work(stop)` in the background, and then on the GUI thread `done(its result)` or `failed(message)`.
    template <class Work, class Done>
    void start(Work work, Done done, std::function<void(const QString&)> failed)
    {
        auto value = std::make_shared<std::optional<decltype(work(std::stop_token()))>>();
        run([value, work = std::move(work)](const std::stop_token& stop) { value->emplace(work(stop)); },
            [value, done = std::move(done)] { done(std::move(**value)); }, std::move(failed));
    }

    void cancel();
    [[nodiscard]] bool isRunning() const { return m_running; }

    /// Returns when no work of any task is running, so that the workbench may go.
    static void waitForAll();

private:
    void run(std::function<void(const std::stop_token&)> work, std::function<void()> done,
             std::function<void(const QString&)> failed);

    QObject m_context; ///< owns the watchers
    std::stop_source m_stop;
    bool m_running = false;
};

} // namespace warpfit::ui

#include "ui/common/background_task.h"

#include <QFutureWatcher>
#include <QThreadPool>
#include <QtConcurrentRun>

namespace warpfit::ui {
namespace {

QThreadPool& pool()
{
    // More threads than cores, so that a preview does not wait behind an export.
    constexpr int threads = 8;
    QThreadPool& global = *QThreadPool::globalInstance();
    global.setMaxThreadCount(std::max(global.maxThreadCount(), threads));
    return global;
}

} // namespace

void BackgroundTask::cancel()
{
    m_stop.request_stop();
    m_running = false;
}

void BackgroundTask::waitForAll()
{
    pool().waitForDone();
}

void BackgroundTask::run(std::function<void(const std::stop_token&)> work, std::function<void()> done,
                         std::function<void(const QString&)> failed)
{
    cancel();
    m_stop = {};
    m_running = true;
    const std::stop_token stop = m_stop.get_token();
    auto* watcher = new QFutureWatcher<Outcome>(&m_context);
    QObject::connect(watcher, &QFutureWatcherBase::finished, &m_context,
                     [this, watcher, stop, done = std::move(done), failed = std::move(failed)] {
                         watcher->deleteLater();
                         if (stop.stop_requested())
                             return;
                         m_running = false;
                         Outcome outcome = watcher->result();
                         if (outcome.isDone())
                             outcome = attempt(done);
                         if (!outcome.isDone() && failed)
                             failed(QString::fromStdString(outcome.message));
                     });
    watcher->setFuture(QtConcurrent::run(&pool(), [stop, work = std::move(work)] {
        return attempt([&] {
            throwIfStopped(stop);
            work(stop);
        });
    }));
}

} // namespace warpfit::ui

#include "ui/common/task_queue.h"

namespace warpfit::ui {

TaskQueue::TaskQueue(QObject* parent) : QObject(parent)
{
    m_poll.setInterval(200);
    connect(&m_poll, &QTimer::timeout, this, [this] {
        Task& task = *firstIn(Task::State::Running);
        task.progress = m_progress->state();
        task.furthest = std::max(task.furthest, task.progress.fraction());
        Q_EMIT changed();
    });
}

int TaskQueue::add(Task task)
{
    task.id = ++m_lastId;
    m_tasks.push_back(std::move(task));
    startNext();
    Q_EMIT changed();
    return m_lastId;
}

void TaskQueue::cancel(int id)
{
    const auto found = std::ranges::find(m_tasks, id, &Task::id);
    if (found == m_tasks.end())
        return;
    if (found->state == Task::State::Running) {
        cancelRunning();
        return;
    }
    Task task = std::move(*found);
    m_tasks.erase(found);
    if (!task.isOver()) {
        task.state = Task::State::Cancelled;
        Q_EMIT ended(task);
    }
    Q_EMIT changed();
}

void TaskQueue::cancelRunning()
{
    m_worker.request_stop();
}

void TaskQueue::moveUp(int id)
{
    const auto found = std::ranges::find(m_tasks, id, &Task::id);
    if (found != m_tasks.end() && found > firstIn(Task::State::Waiting)) {
        std::iter_swap(found, found - 1);
        Q_EMIT changed();
    }
}

void TaskQueue::startNext()
{
    const auto next = firstIn(Task::State::Waiting);
    if (isBusy() || next == m_tasks.end())
        return;
    next->state = Task::State::Running;
    m_progress = std::make_unique<Progress>();
    m_poll.start();
    m_worker = std::jthread([this, work = std::move(next->work)](const std::stop_token& stop) {
        const Outcome outcome = attempt([&] { work(*m_progress, stop); });
        QMetaObject::invokeMethod(
            this, [this, outcome] { finish(outcome); }, Qt::QueuedConnection);
    });
}

void TaskQueue::finish(const Outcome& outcome)
{
    m_worker.join();
    m_poll.stop();
    Task& task = *firstIn(Task::State::Running);
    task.progress = m_progress->state();
    task.progress.image.reset();
    if (outcome.isDone() || outcome.status == Outcome::Status::Cancelled) {
        task.state = outcome.isDone() ? Task::State::Done : Task::State::Cancelled;
    } else {
        task.state = Task::State::Failed;
        task.message = QString::fromStdString(outcome.message);
    }
    Q_EMIT ended(Task(task));
    startNext();
    Q_EMIT changed();
}

std::deque<Task>::iterator TaskQueue::firstIn(Task::State state)
{
    return std::ranges::find(m_tasks, state, &Task::state);
}

} // namespace warpfit::ui

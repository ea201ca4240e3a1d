#pragma once

#include "core/job/run_job.h"

#include <QObject>
#include <QTimer>

#include <deque>
#include <thread>

namespace warpfit::ui {

/// A run or a benchmark.
struct Task {
    enum class State : std::uint8_t { Waiting, Running, Done, Failed, Cancelled };

    QString title;
    /// Called on the worker thread. It owns its copy of the job and touches no widget.
    std::function<void(Progress&, const std::stop_token&)> work;
    int id = 0;
    State state = State::Waiting;
    ProgressState progress;
    double furthest = 0; ///< of the fractions of its stages, so that its bar never goes back
    QString message;     ///< why it failed

    [[nodiscard]] bool isOver() const { return state != State::Waiting && state != State::Running; }
};

/// Gives one task at a time to a worker thread.
class TaskQueue : public QObject {
    Q_OBJECT

public:
    explicit TaskQueue(QObject* parent = nullptr);

    /// Returns the task's id.
    int add(Task task);
    /// Stops a running task, drops a waiting one, and clears one that is over from the list.
    void cancel(int id);
    void cancelRunning();
    /// Lets a waiting task go before the one ahead of it.
    void moveUp(int id);

    [[nodiscard]] const std::deque<Task>& tasks() const { return m_tasks; }
    [[nodiscard]] bool isBusy() const { return m_worker.joinable(); }

Q_SIGNALS:
    /// Also several times a second while a task runs.
    void changed();
    void ended(const warpfit::ui::Task& task);

private:
    void startNext();
    void finish(const Outcome& outcome);
    [[nodiscard]] std::deque<Task>::iterator firstIn(Task::State state);

    std::deque<Task> m_tasks;
    int m_lastId = 0;
    QTimer m_poll;
    std::unique_ptr<Progress> m_progress;
    std::jthread m_worker; ///< last, so that it stops and joins before the others are destroyed
};

} // namespace warpfit::ui

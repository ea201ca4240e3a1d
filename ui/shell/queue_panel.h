#pragma once

#include "ui/common/task_queue.h"

#include <QTabWidget>

class QPlainTextEdit;
class QTreeWidget;
class QTreeWidgetItem;

namespace warpfit::ui {

/// A row for each task, and a log of how they ended.
class QueuePanel : public QTabWidget {
    Q_OBJECT

public:
    explicit QueuePanel(TaskQueue& queue);

    [[nodiscard]] static QString stateText(Task::State state);

private:
    void refresh();
    void addRow(int id);
    void showTask(QTreeWidgetItem* row, const Task& task);
    void log(const Task& task);

    TaskQueue& m_queue;
    QTreeWidget* m_rows;
    QPlainTextEdit* m_log;
    QList<int> m_shownIds;
};

} // namespace warpfit::ui

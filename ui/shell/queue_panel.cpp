#include "ui/shell/queue_panel.h"

#include "ui/common/widgets.h"

#include <QHeaderView>
#include <QPlainTextEdit>
#include <QProgressBar>
#include <QTime>
#include <QToolButton>
#include <QTreeWidget>

namespace warpfit::ui {
namespace {

enum QueueColumn : std::uint8_t { Title, State, Device, Bar, Detail, Earlier, Remove };
constexpr int barSteps = 1000;

} // namespace

QueuePanel::QueuePanel(TaskQueue& queue) : m_queue(queue), m_rows(new QTreeWidget), m_log(new QPlainTextEdit)
{
    m_rows->setObjectName("queue");
    m_rows->setAccessibleName(tr("Queue"));
    m_rows->setColumnCount(Remove + 1);
    m_rows->setHeaderHidden(true);
    m_rows->setRootIsDecorated(false);
    m_rows->setFrameShape(QFrame::NoFrame);
    m_rows->setSelectionMode(QAbstractItemView::NoSelection);
    QHeaderView* header = m_rows->header();
    header->setStretchLastSection(false);
    header->setSectionResizeMode(Detail, QHeaderView::Stretch);
    for (const auto& [column, width] :
         {std::pair{Title, 200}, {State, 84}, {Device, 64}, {Bar, 150}, {Earlier, 28}, {Remove, 28}})
        header->resizeSection(column, width);
    hintWhileEmpty(m_rows, tr("Runs are listed here, with their progress."));
    m_log->setPlaceholderText(tr("The end of each run is noted here, with its warnings."));
    m_log->setReadOnly(true);
    m_log->setFrameShape(QFrame::NoFrame);
    m_log->setAccessibleName(tr("Log"));

    setDocumentMode(true);
    addTab(m_rows, tr("Queue"));
    addTab(m_log, tr("Log"));
    connect(&queue, &TaskQueue::changed, this, &QueuePanel::refresh);
    connect(&queue, &TaskQueue::ended, this, &QueuePanel::log);
}

QString QueuePanel::stateText(Task::State state)
{
    const std::array texts{tr("waiting"), tr("running"), tr("done"), tr("failed"), tr("cancelled")};
    return texts.at(static_cast<std::size_t>(state));
}

void QueuePanel::refresh()
{
    QList<int> ids;
    for (const Task& task : m_queue.tasks())
        ids.push_back(task.id);
    if (ids != m_shownIds) {
        m_shownIds = ids;
        m_rows->clear();
        for (const int id : ids)
            addRow(id);
        m_rows->scrollToBottom();
    }
    for (int i = 0; i < ids.size(); ++i)
        showTask(m_rows->topLevelItem(i), m_queue.tasks()[i]);
}

void QueuePanel::addRow(int id)
{
    auto* row = new QTreeWidgetItem(m_rows);
    auto* bar = new QProgressBar;
    bar->setRange(0, barSteps);
    bar->setAccessibleName(tr("Progress"));
    m_rows->setItemWidget(row, Bar, bar);
    const auto addButton = [&](QueueColumn column, const QString& sign, const QString& name,
                               void (TaskQueue::*act)(int)) {
        QToolButton* button = makeSignButton(sign, name);
        connect(
            button, &QToolButton::clicked, this, [this, id, act] { std::invoke(act, m_queue, id); },
            Qt::QueuedConnection);
        m_rows->setItemWidget(row, column, button);
    };
    addButton(Earlier, "↑", tr("Run earlier, if it is waiting behind another"), &TaskQueue::moveUp);
    addButton(Remove, "✕", tr("Cancel, or clear from the list"), &TaskQueue::cancel);
}

void QueuePanel::showTask(QTreeWidgetItem* row, const Task& task)
{
    const ProgressState& progress = task.progress;
    // While a stage is behind an earlier one, the bar only shows that it is busy, and the text gives the share.
    const bool isRunning = task.state == Task::State::Running;
    const bool isBehind = isRunning && progress.fraction() < task.furthest;
    QString stage = isRunning ? qString(progress.stage) : QString();
    if (isBehind && progress.total > 0)
        stage += tr(", %1%").arg(static_cast<int>(100 * progress.fraction()));
    QStringList details{task.message, stage, qString(progress.paceText())};
    if (task.isOver() && task.state != Task::State::Done)
        details.pop_back();
    for (const std::string& warning : progress.warnings)
        details.push_back("⚠ " + qString(warning));
    details.push_back(qString(progress.deviceReason));
    details.removeAll(QString());

    row->setText(Title, task.title);
    row->setText(State, stateText(task.state));
    row->setText(Device, qString(progress.device));
    row->setToolTip(Device, toolTipOf(qString(progress.deviceReason)));
    row->setText(Detail, "  " + details.join("  ·  "));
    row->setToolTip(Detail, toolTipOf(details.join('\n')));
    auto* bar = qobject_cast<QProgressBar*>(m_rows->itemWidget(row, Bar));
    bar->setMaximum(isBehind ? 0 : barSteps);
    bar->setValue(task.state == Task::State::Done ? barSteps : static_cast<int>(barSteps * progress.fraction()));
    m_rows->itemWidget(row, Earlier)->setEnabled(task.state == Task::State::Waiting);
}

void QueuePanel::log(const Task& task)
{
    m_log->appendPlainText(QString("%1  %2: %3. %4")
                               .arg(QTime::currentTime().toString(), task.title, stateText(task.state), task.message));
    for (const std::string& warning : task.progress.warnings)
        m_log->appendPlainText(tr("    Warning: %1").arg(qString(warning)));
}

} // namespace warpfit::ui

#include "ui/shell/sidebar.h"

#include "ui/common/widgets.h"
#include "ui/shell/job_page.h"
#include "ui/shell/queue_panel.h"

namespace warpfit::ui {

Sidebar::Sidebar(QStackedWidget& pages) : m_pages(pages)
{
    setObjectName("sidebar");
    setAccessibleName(tr("Pages"));
    setHeaderHidden(true);
    setIndentation(12);
    setItemsExpandable(false);
    setStyleSheet("QTreeView::branch { image: none; }");
    connect(this, &QTreeWidget::currentItemChanged, this, &Sidebar::onChosen);
}

void Sidebar::addPage(const QString& title, QWidget* page)
{
    m_pages.addWidget(page);
    m_items.insert(page, new QTreeWidgetItem(this, {title}));
}

void Sidebar::addJobsHeading()
{
    m_jobs = new QTreeWidgetItem(this, {tr("Jobs")});
    m_jobs->setFlags(Qt::ItemIsEnabled);
    QFont italic = font();
    italic.setItalic(true);
    m_jobs->setFont(0, italic);
    m_jobs->setHidden(true);
}

void Sidebar::addJob(JobPage* page)
{
    m_pages.addWidget(page);
    m_items.insert(page, new QTreeWidgetItem(m_jobs));
    m_jobs->setHidden(false);
    connect(page, &JobPage::runsChanged, this, [this, page] { refreshJob(page); });
    connect(&page->document(), &JobDocument::changed, this, [this, page] { refreshJob(page); });
    refreshJob(page);
    showPage(page);
}

void Sidebar::removeJob(JobPage* page)
{
    setCurrentItem(topLevelItem(0));
    delete m_items.take(page);
    delete page;
    m_jobs->setHidden(m_jobs->childCount() == 0);
}

void Sidebar::showPage(QWidget* page)
{
    setCurrentItem(m_items.value(page));
}

QList<JobPage*> Sidebar::jobs() const
{
    return m_pages.findChildren<JobPage*>(Qt::FindDirectChildrenOnly);
}

void Sidebar::refreshJob(JobPage* page)
{
    QTreeWidgetItem* item = m_items.value(page);
    const JobDocument& document = page->document();
    item->setText(0, document.name() + (document.isModified() ? " *" : ""));
    item->setToolTip(0, toolTipOf(qString(document.file().string())));
    for (int i = 0; i < std::ssize(page->runs()); ++i) {
        const JobPage::Run& run = page->runs()[i];
        QTreeWidgetItem* entry = i < item->childCount() ? item->child(i) : new QTreeWidgetItem(item);
        const bool unfinished = run.state == Task::State::Waiting;
        entry->setText(0, run.state == Task::State::Done
                              ? run.name
                              : tr("%1 (%2)").arg(run.name, unfinished ? "…" : QueuePanel::stateText(run.state)));
    }
    expandAll();
}

void Sidebar::onChosen(QTreeWidgetItem* item)
{
    if (QWidget* page = m_items.key(item)) {
        m_pages.setCurrentWidget(page);
    } else if (auto* job = item ? qobject_cast<JobPage*>(m_items.key(item->parent())) : nullptr) {
        m_pages.setCurrentWidget(job);
        job->showRun(item->parent()->indexOfChild(item));
    }
}

} // namespace warpfit::ui

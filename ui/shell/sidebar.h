#pragma once

#include <QStackedWidget>
#include <QTreeWidget>

namespace warpfit::ui {

class JobPage;

/// The list of pages, with each job's runs under it. Choosing an entry shows its page.
class Sidebar : public QTreeWidget {
    Q_OBJECT

public:
    explicit Sidebar(QStackedWidget& pages);

    void addPage(const QString& title, QWidget* page);
    /// Where jobs will be listed.
    void addJobsHeading();
    void addJob(JobPage* page);
    void removeJob(JobPage* page);
    void showPage(QWidget* page);

    [[nodiscard]] QList<JobPage*> jobs() const;

private:
    void refreshJob(JobPage* page);
    void onChosen(QTreeWidgetItem* item);

    QStackedWidget& m_pages;
    QTreeWidgetItem* m_jobs = nullptr;
    QHash<QWidget*, QTreeWidgetItem*> m_items;
};

} // namespace warpfit::ui

#pragma once

#include "ui/common/background_task.h"
#include "ui/common/page.h"

#include <deque>

class QLabel;
class QTableView;

namespace warpfit::ui {

class ResultModel;

/// A result's table: sorted in the background, copied as tab-separated text, exported at full precision.
class TablePage : public QWidget, public Exportable {
    Q_OBJECT

public:
    explicit TablePage(std::shared_ptr<const Result> result);

    /// The selected rows, or all if no more than one is selected, in the order shown.
    void exportContent() override;

private:
    void sortBy(int column, Qt::SortOrder order);
    void copySelection();
    void showCount();
    /// As the table numbers them.
    [[nodiscard]] Integers selectedRows() const;

    std::shared_ptr<const Result> m_result;
    ResultModel* m_model;
    QTableView* m_view;
    QLabel* m_count;
    BackgroundTask m_sorting;
    std::deque<BackgroundTask> m_exports;
};

} // namespace warpfit::ui

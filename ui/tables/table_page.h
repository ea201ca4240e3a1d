#pragma once

#include "ui/common/background_task.h"
#include "ui/common/page.h"

#include <deque>

class QLabel;
class QPushButton;
class QSplitter;
class QTableView;

namespace warpfit::ui {

class FilterBar;
class ResultModel;

/// A result's table: sorted and filtered in the background, copied as tab-separated text, exported at full precision.
class TablePage : public QWidget, public Exportable {
    Q_OBJECT

public:
    /// `makeRowView` may be empty.
    TablePage(std::shared_ptr<const Result> result, std::function<RowView*(std::shared_ptr<const Result>)> makeRowView);

    /// The selected rows, or all that pass the filter if no more than one is selected, in the order shown.
    void exportContent() override;

private:
    void arrange();
    void showRow(const QModelIndex& index);
    void endExport();
    void copySelection();
    void showCount();
    /// As the table numbers them.
    [[nodiscard]] Integers selectedRows() const;

    std::shared_ptr<const Result> m_result;
    ResultModel* m_model;
    QTableView* m_view;
    QLabel* m_count;
    FilterBar* m_filter;
    QPushButton* m_stop;
    QSplitter* m_splitter;
    std::function<RowView*(std::shared_ptr<const Result>)> m_makeRowView;
    RowView* m_rowView = nullptr;
    std::stop_source m_exportStop;
    BackgroundTask m_sorting;
    std::deque<BackgroundTask> m_exports;
};

} // namespace warpfit::ui

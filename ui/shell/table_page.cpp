#include "ui/shell/table_page.h"

#include "core/base/text.h"
#include "core/io/csv_writer.h"
#include "core/io/result_file.h"
#include "ui/common/widgets.h"
#include "ui/shell/result_model.h"

#include <QAction>
#include <QBoxLayout>
#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QPushButton>
#include <QTableView>

namespace warpfit::ui {

TablePage::TablePage(std::shared_ptr<const Result> result)
    : m_result(std::move(result)), m_model(new ResultModel(m_result, this)), m_view(new QTableView),
      m_count(makeLabel({}, TextRole::Muted))
{
    m_view->setObjectName("table");
    m_view->setAccessibleName(tr("Result table"));
    m_view->setModel(m_model);
    m_view->setAlternatingRowColors(true);
    m_view->setShowGrid(false);
    m_view->setSelectionBehavior(QAbstractItemView::SelectRows);
    m_view->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
    m_view->verticalHeader()->hide();
    m_view->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 6);
    QHeaderView* header = m_view->horizontalHeader();
    header->setResizeContentsPrecision(30);
    header->setHighlightSections(false);
    header->setSortIndicator(-1, Qt::AscendingOrder);
    header->setSortIndicatorShown(true);
    m_view->resizeColumnsToContents();

    auto* copy = new QAction(tr("Copy"), m_view);
    copy->setShortcut(QKeySequence::Copy);
    copy->setShortcutContext(Qt::WidgetShortcut);
    m_view->addAction(copy);
    m_view->setContextMenuPolicy(Qt::ActionsContextMenu);
    auto* exportButton = new QPushButton(tr("Export…"));

    auto* bar = new QHBoxLayout;
    bar->addWidget(m_count, 1);
    bar->addWidget(exportButton);
    auto* column = new QVBoxLayout(this);
    column->addLayout(bar);
    column->addWidget(m_view);

    connect(header, &QHeaderView::sortIndicatorChanged, this, &TablePage::sortBy);
    connect(copy, &QAction::triggered, this, &TablePage::copySelection);
    connect(exportButton, &QPushButton::clicked, this, &TablePage::exportContent);
    connect(m_view->selectionModel(), &QItemSelectionModel::selectionChanged, this, &TablePage::showCount);
    connect(m_model, &QAbstractItemModel::modelReset, this, &TablePage::showCount);
    showCount();
}

void TablePage::showCount()
{
    const QString all = qString(counted(static_cast<std::int64_t>(m_model->rows().size()), "row"));
    const std::int64_t selected = std::ssize(selectedRows());
    m_count->setText(
        selected > 1 ? tr("%1 of %2 selected, and Export saves only those").arg(qString(groupedNumber(selected)), all)
                     : all);
}

Integers TablePage::selectedRows() const
{
    QItemSelection ranges = m_view->selectionModel()->selection();
    std::ranges::sort(ranges, {}, &QItemSelectionRange::top);
    const TableRows rows = m_model->rows();
    Integers selected;
    int next = 0;
    for (const QItemSelectionRange& range : std::as_const(ranges)) {
        for (next = std::max(next, range.top()); next <= range.bottom(); ++next)
            selected.push_back(static_cast<std::int64_t>(rows[next]));
    }
    return selected;
}

void TablePage::sortBy(int column, Qt::SortOrder order)
{
    m_sorting.start(
        [result = m_result, column, order](const std::stop_token& /*stop*/) {
            return sortedRows(result->kept(), column, order == Qt::DescendingOrder);
        },
        [this](Integers rows) { m_model->setOrder(std::move(rows)); },
        [this](const QString& message) { m_count->setText(message); });
}

void TablePage::copySelection()
{
    constexpr std::size_t mostRows = 100'000;
    const Integers rows = selectedRows();
    if (rows.size() > mostRows) {
        showError(this, tr("Copy"), tr("More than 100,000 rows are selected. Export them instead."));
        return;
    }
    std::string text;
    const auto addLine = [&](const auto& cellOf) {
        for (const Column& column : m_result->table.columns)
            text += cellOf(column) + '\t';
        text.back() = '\n';
    };
    addLine([](const Column& column) { return column.name; });
    for (const std::int64_t row : rows)
        addLine([row](const Column& column) { return column.isText() ? csvCell(column.text(row)) : column.text(row); });
    QGuiApplication::clipboard()->setText(qString(text));
}

void TablePage::exportContent()
{
    askWhereToSave(this, tr("Export Table"), "table.csv", {tr("CSV table (*.csv)"), tr("HDF5 file (*.h5)")},
                   [this](const std::filesystem::path& path) {
                       auto selected = std::make_shared<const Integers>(selectedRows());
                       m_exports.emplace_back().start(
                           [result = m_result, order = selected->size() > 1 ? selected : m_model->order(),
                            path](const std::stop_token& /*stop*/) {
                               // It is finished even if the page is closed meanwhile.
                               const TableRows rows = order ? TableRows(result->table, order.get()) : result->kept();
                               if (path.extension() == ".h5" || path.extension() == ".hdf5")
                                   exportHdf5(path, rows);
                               else
                                   exportCsv(path, rows);
                               return path;
                           },
                           [this](const std::filesystem::path& saved) { announceSaved(this, saved); },
                           [this](const QString& message) { showError(this, tr("Export Table"), message); });
                   });
}

} // namespace warpfit::ui

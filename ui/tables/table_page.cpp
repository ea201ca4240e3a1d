#include "ui/tables/table_page.h"

#include "core/base/text.h"
#include "core/io/data/csv_writer.h"
#include "core/io/results/result_file.h"
#include "ui/common/widgets.h"
#include "ui/tables/filter_bar.h"
#include "ui/tables/result_model.h"

#include <QAction>
#include <QBoxLayout>
#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QPushButton>
#include <QSplitter>
#include <QTableView>

namespace warpfit::ui {

TablePage::TablePage(std::shared_ptr<const Result> result,
                     std::function<RowView*(std::shared_ptr<const Result>)> makeRowView)
    : m_result(std::move(result)), m_model(new ResultModel(m_result, this)), m_view(new QTableView),
      m_count(makeLabel({}, TextRole::Muted)), m_filter(new FilterBar(m_result)),
      m_stop(new QPushButton(tr("Stop Export"))), m_splitter(new QSplitter(Qt::Vertical)),
      m_makeRowView(std::move(makeRowView))
{
    m_view->setObjectName("table");
    m_view->setAccessibleName(tr("Result table"));

    m_view->setAlternatingRowColors(true);
    m_view->setShowGrid(false);
    m_view->setSelectionBehavior(QAbstractItemView::SelectRows);
    m_view->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
    m_view->verticalHeader()->hide();
    m_view->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 6);
    m_view->setModel(m_model);
    QHeaderView* header = m_view->horizontalHeader();
    header->setResizeContentsPrecision(30);
    header->setHighlightSections(false);
    header->setSortIndicator(-1, Qt::AscendingOrder);
    header->setSortIndicatorShown(true);
    for (int column = 0; column < std::min(header->count(), 60); ++column)
        m_view->resizeColumnToContents(column);
    m_view->setTabKeyNavigation(false);
    m_view->setWordWrap(false);

    auto* copy = new QAction(tr("Copy"), m_view);
    copy->setShortcut(QKeySequence::Copy);
    copy->setShortcutContext(Qt::WidgetShortcut);
    m_view->addAction(copy);
    m_view->setContextMenuPolicy(Qt::ActionsContextMenu);
    auto* exportButton = new QPushButton(tr("Export…"));

    auto* bar = new QHBoxLayout;
    bar->addWidget(m_filter, 1);
    bar->addWidget(m_stop);
    m_stop->hide();
    m_splitter->addWidget(m_view);
    bar->addWidget(exportButton);
    auto* column = new QVBoxLayout(this);
    column->addLayout(bar);
    column->addWidget(m_splitter, 1);
    column->addWidget(m_count);

    connect(header, &QHeaderView::sortIndicatorChanged, this, &TablePage::arrange);
    connect(m_filter, &FilterBar::changed, this, &TablePage::arrange);
    connect(m_stop, &QPushButton::clicked, this, [this] { std::exchange(m_exportStop, {}).request_stop(); });
    connect(m_view->selectionModel(), &QItemSelectionModel::currentRowChanged, this, &TablePage::showRow);
    for (QPushButton* button : findChildren<QPushButton*>())
        button->setAutoDefault(false); // or in a dialog, Return in a filter would press one
    connect(copy, &QAction::triggered, this, &TablePage::copySelection);
    connect(exportButton, &QPushButton::clicked, this, &TablePage::exportContent);
    connect(m_view->selectionModel(), &QItemSelectionModel::selectionChanged, this, &TablePage::showCount);
    connect(m_model, &QAbstractItemModel::modelReset, this, &TablePage::showCount);
    showCount();
}

void TablePage::showCount()
{
    const auto shown = static_cast<std::int64_t>(m_model->rows().size());
    QString rows = qString(counted(static_cast<std::int64_t>(m_result->kept().size()), "row"));
    if (!m_filter->filter().isEmpty())
        rows = tr("%1 of %2").arg(qString(groupedNumber(shown)), rows);
    std::int64_t selected = 0;
    for (const QItemSelectionRange& range : m_view->selectionModel()->selection())
        selected += range.height();
    m_count->setText(
        selected > 1
            ? tr("%1; %2 are selected, and Export saves only those").arg(rows, qString(groupedNumber(selected)))
            : rows);
}

void TablePage::showRow(const QModelIndex& index)
{
    if (!index.isValid())
        return;
    const Outcome outcome = attempt([&] {
        if (const auto make = std::exchange(m_makeRowView, {}))
            m_rowView = make(m_result);
    });
    if (!outcome.isDone())
        m_count->setText(qString(outcome.message));
    if (!m_rowView)
        return;
    if (m_splitter->count() == 1) {
        m_splitter->addWidget(m_rowView);
        m_splitter->setSizes({height() / 2, height() / 2});
    }
    m_rowView->showRow(static_cast<std::int64_t>(m_model->rows()[index.row()]));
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

void TablePage::arrange()
{
    const QHeaderView* header = m_view->horizontalHeader();
    m_count->setText(tr("Arranging the rows…"));
    m_sorting.start(
        [result = m_result, filter = m_filter->filter(), column = header->sortIndicatorSection(),
         order = header->sortIndicatorOrder()](const std::stop_token& stop) {
            Integers rows = filter.passing(result->kept());
            throwIfStopped(stop);
            if (column >= 0)
                rows = sortedRows(TableRows(result->table, &rows), column, order == Qt::DescendingOrder);
            return std::make_shared<const Integers>(std::move(rows));
        },
        [this](std::shared_ptr<const Integers> rows) { m_model->setOrder(std::move(rows)); },
        [this](const QString& message) { m_count->setText(message); });
}

void TablePage::copySelection()
{
    constexpr std::size_t maxRows = 100'000;
    const Integers rows = selectedRows();
    if (rows.size() > maxRows) {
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

void TablePage::endExport()
{
    m_stop->setVisible(std::ranges::any_of(m_exports, &BackgroundTask::isRunning));
}

void TablePage::exportContent()
{
    askWhereToSave(this, tr("Export Table"), "table.csv", {tr("CSV table (*.csv)"), tr("HDF5 file (*.h5)")},
                   [this](const std::filesystem::path& path) {
                       auto selected = std::make_shared<const Integers>(selectedRows());
                       m_stop->show();
                       m_exports.emplace_back().start(
                           [result = m_result, order = selected->size() > 1 ? selected : m_model->order(), path,
                            stop = m_exportStop.get_token()](const std::stop_token& /*closed*/) {
                               // It is finished even if the page is closed meanwhile.
                               const TableRows rows = order ? TableRows(result->table, order.get()) : result->kept();
                               if (path.extension() == ".h5" || path.extension() == ".hdf5")
                                   exportHdf5(path, rows, stop);
                               else
                                   exportCsv(path, rows, stop);
                               return path;
                           },
                           [this](const std::filesystem::path& saved) {
                               endExport();
                               announceSaved(this, saved);
                           },
                           [this](const QString& message) {
                               endExport();
                               showError(this, tr("Export Table"), message);
                           });
                   });
}

} // namespace warpfit::ui

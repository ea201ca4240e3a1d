#include "ui/xpcs/bin_picker.h"

#include "core/base/text.h"
#include "ui/common/widgets.h"

#include <QHeaderView>
#include <QScrollBar>
#include <algorithm>
#include <cmath>

namespace warpfit::ui {
namespace {

constexpr int mapRole = Qt::UserRole;

Node numberNode(double value)
{
    return Node::plain(roundedNumber(value, 8));
}

} // namespace

BinPicker::BinPicker()
{
    setObjectName("bins");
    setAccessibleName(tr("The file's bins, by q and phi"));
    setToolTip(tr("Click a bin to see its map, and tick those to fit."));
    setEditTriggers(NoEditTriggers);
    setSelectionMode(SingleSelection);
    horizontalHeader()->hide();
    connect(this, &QTableWidget::currentItemChanged, this, [this](const QTableWidgetItem* item) {
        if (!item)
            return;
        const int map = item->data(mapRole).toInt();
        if (std::ranges::count(m_fittedRows, item->row()) == 0)
            Q_EMIT edited("q", numberNode(m_bins[map].q));
        Q_EMIT chosen(map);
    });
    connect(this, &QTableWidget::itemChanged, this, [this](const QTableWidgetItem* item) { takeTicks(item->row()); });
}

void BinPicker::showBins(const xpcs::MapsPreview& preview)
{
    const QSignalBlocker quiet(this);
    const int scrolled = horizontalScrollBar()->value();
    m_bins = preview.bins;
    const Numbers rings = xpcs::ringsOf(m_bins);
    std::vector<std::vector<int>> rows(rings.size());
    for (int map = 0; map < std::ssize(m_bins); ++map) {
        if (m_bins[map].q > 0 && std::isfinite(m_bins[map].phi))
            rows.at(std::ranges::upper_bound(rings, m_bins[map].q) - rings.begin() - 1).push_back(map);
    }
    clear();
    m_fittedRows.clear();
    setRowCount(static_cast<int>(rows.size()));
    setColumnCount(static_cast<int>(std::ranges::max(rows, {}, &std::vector<int>::size).size()));
    for (int row = 0; row < rowCount(); ++row) {
        setVerticalHeaderItem(row, new QTableWidgetItem(tr("q %1 /Å").arg(qString(roundedNumber(rings[row])))));
        std::ranges::sort(rows[row], {}, [this](int map) { return xpcs::wrapped(m_bins[map].phi); });
        for (int column = 0; const int map : rows[row]) {
            auto* cell = new QTableWidgetItem(qString(roundedNumber(xpcs::wrapped(m_bins[map].phi))) + "°");
            cell->setData(mapRole, map);
            cell->setCheckState(std::ranges::count(preview.selection.maps, map) > 0 ? Qt::Checked : Qt::Unchecked);
            setItem(row, column++, cell);
            if (map == preview.shown)
                setCurrentItem(cell);
            if (cell->checkState() == Qt::Checked)
                m_fittedRows.push_back(row);
        }
    }
    resizeColumnsToContents();
    resizeRowsToContents();
    horizontalScrollBar()->setValue(scrolled);
    setFixedHeight(std::min(rowCount(), 3) * rowHeight(0) + horizontalScrollBar()->sizeHint().height() +
                   2 * frameWidth());
}

void BinPicker::takeTicks(int row)
{
    Node ranges = Node::list({});
    bool takesAll = true;
    for (int column = 0; column < columnCount() && item(row, column); ++column) {
        const Node angle = numberNode(xpcs::wrapped(m_bins[item(row, column)->data(mapRole).toInt()].phi));
        if (item(row, column)->checkState() == Qt::Checked)
            ranges.items.push_back(Node::list({angle, angle}));
        else
            takesAll = false;
    }
    Q_EMIT edited("angles", takesAll || ranges.items.empty() ? std::nullopt : std::optional(ranges));
}

} // namespace warpfit::ui

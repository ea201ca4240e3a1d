#include "ui/tables/result_model.h"

#include "core/base/text.h"
#include "ui/common/preferences.h"
#include "ui/common/widgets.h"

namespace warpfit::ui {

ResultModel::ResultModel(std::shared_ptr<const Result> result, QObject* parent)
    : QAbstractTableModel(parent), m_result(std::move(result))
{
    connect(&m_announcing, &QTimer::timeout, this, &ResultModel::announceMore);
    announceMore();
}

void ResultModel::announceMore()
{
    constexpr std::size_t atOnce = 500'000;
    const auto count = static_cast<int>(std::min(m_announced + atOnce, rows().size()));
    if (count == m_announced) {
        m_announcing.stop();
        return;
    }
    beginInsertRows({}, m_announced, count - 1);
    m_announced = count;
    endInsertRows();
    m_announcing.start(5);
}

void ResultModel::setOrder(std::shared_ptr<const Integers> order)
{
    beginResetModel();
    m_order = std::move(order);
    m_announced = 0;
    endResetModel();
    announceMore();
}

int ResultModel::rowCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : m_announced;
}

int ResultModel::columnCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : static_cast<int>(m_result->table.columns.size());
}

QVariant ResultModel::data(const QModelIndex& index, int role) const
{
    const Column& column = m_result->table.columns[index.column()];
    const std::size_t row = rows()[index.row()];
    if (role == Qt::TextAlignmentRole)
        return static_cast<int>((column.isText() ? Qt::AlignLeft : Qt::AlignRight) | Qt::AlignVCenter);
    if (role == Qt::ToolTipRole)
        return toolTipOf(qString(column.text(row)));
    if (role != Qt::DisplayRole)
        return {};
    const auto digits = static_cast<int>(Preferences::current().settings.integer("desktop.digits"));
    return qString(std::isnan(column.number(row)) ? column.text(row) : roundedNumber(column.number(row), digits));
}

QVariant ResultModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (role != Qt::DisplayRole || orientation != Qt::Horizontal)
        return {};
    const Column& column = m_result->table.columns[section];
    return qString(concat(column.name, "\n", column.unit));
}

} // namespace warpfit::ui

#include "ui/tables/result_model.h"

#include "core/base/text.h"
#include "ui/common/preferences.h"
#include "ui/common/widgets.h"

namespace warpfit::ui {

ResultModel::ResultModel(std::shared_ptr<const Result> result, QObject* parent)
    : QAbstractTableModel(parent), m_result(std::move(result))
{
}

void ResultModel::setOrder(std::shared_ptr<const Integers> order)
{
    beginResetModel();
    m_order = std::move(order);
    endResetModel();
}

int ResultModel::rowCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : static_cast<int>(rows().size());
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

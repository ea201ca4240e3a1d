#pragma once

#include "core/io/results/result.h"

#include <QAbstractTableModel>
#include <QTimer>

namespace warpfit::ui {

/// The kept rows of a result, read in place. A view takes time for each row that it is told of, so millions are
/// announced in parts.
class ResultModel : public QAbstractTableModel {
public:
    ResultModel(std::shared_ptr<const Result> result, QObject* parent);

    [[nodiscard]] TableRows rows() const
    {
        return m_order ? TableRows(m_result->table, m_order.get()) : m_result->kept();
    }
    /// Null while all the rows are shown in their own order.
    [[nodiscard]] std::shared_ptr<const Integers> order() const { return m_order; }
    void setOrder(std::shared_ptr<const Integers> order);

    [[nodiscard]] int rowCount(const QModelIndex& parent) const override;
    [[nodiscard]] int columnCount(const QModelIndex& parent) const override;
    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
    [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    void announceMore();

    int m_announced = 0;
    QTimer m_announcing;
    std::shared_ptr<const Result> m_result;
    std::shared_ptr<const Integers> m_order;
};

} // namespace warpfit::ui

#pragma once

#include "core/io/data/row_filter.h"
#include "core/io/results/result.h"

#include <QWidget>

class QComboBox;
class QLineEdit;
class QPushButton;

namespace warpfit::ui {

/// Sets the limits of one column at a time, or the text that it must have. Those of the others stay.
class FilterBar : public QWidget {
    Q_OBJECT

public:
    explicit FilterBar(std::shared_ptr<const Result> result);
    [[nodiscard]] const RowFilter& filter() const { return m_filter; }

Q_SIGNALS:
    void changed();

private:
    [[nodiscard]] const Column& column() const;
    void showColumn();
    void takeLimits();
    void announce();

    std::shared_ptr<const Result> m_result;
    RowFilter m_filter;
    QComboBox* m_column;
    std::array<QLineEdit*, 2> m_ends;
    QComboBox* m_text;
    QPushButton* m_clear;
};

} // namespace warpfit::ui

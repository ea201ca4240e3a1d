#pragma once

#include "core/io/results/result.h"

#include <QListView>

namespace warpfit::ui {

/// A result's curves, each with its number, status, conditions and name.
class CurveList : public QListView {
    Q_OBJECT

public:
    CurveList(std::shared_ptr<const Result> result, std::vector<std::string> conditions);

    [[nodiscard]] std::int64_t curve() const { return std::max(currentIndex().row(), 0); }
    /// Fills `page` with this list, if it has several curves, and `view` on its right.
    void placeBeside(QWidget* view, QWidget* page);

Q_SIGNALS:
    void curveChosen();
};

} // namespace warpfit::ui

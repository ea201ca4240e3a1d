#pragma once

#include "core/analyses/localize/output/localize_views.h"

#include <QWidget>

class QLabel;

namespace warpfit::ui {

class FactsView;

/// One spot's data, model and residual, beside its numbers.
class SpotInspector : public QWidget {
    Q_OBJECT

public:
    SpotInspector();
    void showSpot(const localize::SpotCloseUp& spot);

private:
    std::array<QLabel*, 3> m_tiles{};
    std::array<QLabel*, 3> m_captions{};
    FactsView* m_facts;
};

} // namespace warpfit::ui

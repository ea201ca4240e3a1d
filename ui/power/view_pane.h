#pragma once

#include "core/analyses/power/output/power_views.h"
#include "ui/common/page.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QStackedWidget;
class QTextBrowser;

namespace warpfit::ui {

class PlotWidget;

/// Shows one of a power result's views, with choices of which. They stay as they are when the result changes.
class ViewPane : public QWidget, public Exportable {
    Q_OBJECT

public:
    ViewPane();

    /// Throws InputError if the result's job is damaged.
    void showResult(std::shared_ptr<const Result> result);
    void exportContent() override;

private:
    void offerOptions();
    void draw();

    std::shared_ptr<const Result> m_result;
    std::vector<power::View> m_views;
    std::string m_html; ///< of the table that is shown, if one is
    QComboBox* m_view;
    QComboBox* m_option;
    QStackedWidget* m_stack;
    PlotWidget* m_plot;
    QTextBrowser* m_sheet;
    QLabel* m_note;
};

} // namespace warpfit::ui

#include "ui/power/view_pane.h"

#include "core/io/files/pending_file.h"
#include "core/job/run_job.h"
#include "ui/common/widgets.h"
#include "ui/plots/plot_widget.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QStackedWidget>
#include <QTextBrowser>

namespace warpfit::ui {
namespace {

/// Keeps the choice, if that is still offered.
void offer(QComboBox& box, const QStringList& items)
{
    QStringList offered;
    for (int i = 0; i < box.count(); ++i)
        offered.push_back(box.itemText(i));
    if (offered != items) {
        const QSignalBlocker quiet(box);
        const QString chosen = box.currentText();
        box.clear();
        box.addItems(items);
        box.setCurrentIndex(std::max(box.findText(chosen), 0));
    }
    box.setVisible(!items.join("").isEmpty());
}

} // namespace

ViewPane::ViewPane()
    : m_view(new QComboBox), m_option(new QComboBox), m_stack(new QStackedWidget), m_plot(new PlotWidget),
      m_sheet(new QTextBrowser), m_note(makeLabel({}, TextRole::Muted))
{
    m_view->setObjectName("powerView");
    m_view->setAccessibleName(tr("What to show"));
    m_view->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_option->setObjectName("powerOption");
    m_option->setAccessibleName(tr("Against what, or of which condition"));
    m_option->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    m_sheet->setObjectName("powerSheet");
    m_sheet->setAccessibleName(tr("Table"));
    m_sheet->setFrameShape(QFrame::NoFrame);
    m_stack->addWidget(m_plot);
    m_stack->addWidget(m_sheet);

    auto* choices = new QHBoxLayout;
    choices->addWidget(m_view);
    choices->addWidget(m_option, 3);
    choices->addStretch(2);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(4);
    column->addLayout(choices);
    column->addWidget(m_stack, 1);
    column->addWidget(m_note);
    connect(m_view, &QComboBox::currentIndexChanged, this, &ViewPane::offerOptions);
    connect(m_option, &QComboBox::currentIndexChanged, this, &ViewPane::draw);
}

void ViewPane::showResult(std::shared_ptr<const Result> result)
{
    m_views = power::viewsOf(*result);
    m_result = std::move(result);
    QStringList names;
    for (const power::View& view : m_views)
        names.push_back(qString(view.name));
    offer(*m_view, names);
    offerOptions();
}

void ViewPane::offerOptions()
{
    QStringList options;
    for (const std::string& option : m_views.at(m_view->currentIndex()).options)
        options.push_back(qString(option));
    offer(*m_option, options);
    draw();
}

void ViewPane::draw()
{
    const power::View& view = m_views.at(m_view->currentIndex());
    std::variant<Chart, Sheet> content;
    const Outcome outcome = attempt([&] { content = view.make(m_option->currentIndex()); });
    showText(m_note, qString(outcome.isDone() ? view.note : outcome.message));
    if (const auto* chart = std::get_if<Chart>(&content)) {
        m_html.clear();
        m_plot->setChart(*chart);
        m_stack->setCurrentWidget(m_plot);
    } else {
        m_html = sheetHtml(std::get<Sheet>(content));
        m_sheet->setHtml(qString(m_html));
        m_stack->setCurrentWidget(m_sheet);
    }
}

void ViewPane::exportContent()
{
    if (m_html.empty()) {
        m_plot->exportContent();
        return;
    }
    askWhereToSave(this, tr("Export Table"), "table.html", {tr("Web page, which word processors open (*.html)")},
                   [this](const std::filesystem::path& path) {
                       if (const Outcome outcome = attempt(
                               [&] { writeTextFile(path, "<!DOCTYPE html>\n<meta charset='utf-8'>\n" + m_html); });
                           outcome.isDone())
                           announceSaved(this, path);
                       else
                           showError(this, tr("Export Table"), qString(outcome.message));
                   });
}

} // namespace warpfit::ui

#include "ui/shell/result_tabs.h"

#include "core/job/run_job.h"
#include "core/math/statistics.h"
#include "ui/common/widgets.h"
#include "ui/plots/plot_widget.h"
#include "ui/tables/table_page.h"

#include <QBoxLayout>
#include <QDesktopServices>
#include <QPushButton>
#include <QUrl>

namespace warpfit::ui {
namespace {

QWidget* hint(const QString& text)
{
    QLabel* label = makeLabel(text, TextRole::Muted);
    label->setAlignment(Qt::AlignCenter);
    return label;
}

QWidget* summaryPage(const Analysis& analysis, const Result& result, const std::filesystem::path& folder)
{
    auto page = std::make_unique<QWidget>();
    page->setObjectName("summary");
    QBoxLayout* column = scrollingColumn(page.get(), 16);
    const auto addCard = [column](const QString& title, const Facts& facts) {
        QFrame* card = makeCard();
        card->layout()->addWidget(makeLabel(title, TextRole::Heading));
        card->layout()->addWidget(new FactsView(facts));
        column->addWidget(card);
    };
    addCard(qString(analysis.identity().title), analysis.headline(result));
    for (const Json& warning : result.summary.at("warnings"))
        column->addWidget(makeLabel(qString(warning.get<std::string>()), TextRole::Warning));
    Facts facts = runFacts(result);
    facts.push_back({ResultTabs::tr("Folder").toStdString(), folder.string()});
    addCard(ResultTabs::tr("Run"), facts);

    auto* open = new QPushButton(ResultTabs::tr("Open Folder"));
    QObject::connect(open, &QPushButton::clicked, open,
                     [folder] { QDesktopServices::openUrl(QUrl::fromLocalFile(qString(folder.string()))); });
    column->addWidget(open, 0, Qt::AlignLeft);
    column->addStretch();
    return page.release();
}

} // namespace

ResultTabs::ResultTabs(const Desktop& desktop) : m_desktop(desktop)
{
    setObjectName("resultTabs");
    setDocumentMode(true);
    for (const QString& title : {tr("Data"), tr("Plots"), tr("Table"), tr("Summary")}) {
        auto* holder = new QWidget;
        (new QVBoxLayout(holder))->setContentsMargins({});
        addTab(holder, title);
    }
    fill(Preview, hint(tr("A preview appears here once the settings are complete.")));
    showNoResult(tr("Run the job to see its result here."));
}

void ResultTabs::showJob(const Job& job)
{
    if (std::exchange(m_previewed, job.analysis) != job.analysis) {
        const AnalysisPage& page = m_desktop.pageOf(*job.analysis);
        m_preview = page.makePreview();
        connect(m_preview, &JobPreview::edited, this, &ResultTabs::edited);
        fill(Preview, m_preview);
        setTabText(Preview, page.previewTitle);
    }
    m_preview->showJob(job);
}

void ResultTabs::showResult(const ShownResult& shown)
{
    const std::shared_ptr<const Result>& result = shown.result;
    const std::filesystem::path folder = shown.file.parent_path();
    const Analysis* analysis = m_desktop.workbench.find(result->summary.value("analysis", ""));
    if (!analysis)
        throw InputError({folder.string()}, "this result is of an analysis that this Warpfit does not have.");
    fill(Summary, summaryPage(*analysis, *result, folder));
    fill(Plots, m_desktop.pageOf(*analysis).makePlots(shown));
    fill(Rows, new TablePage(result, m_desktop.pageOf(*analysis).makeRowView));
    if (currentIndex() == Preview)
        setCurrentIndex(Plots);
}

void ResultTabs::showProgress(const ProgressState& progress)
{
    if (!m_trace) {
        showNoResult(tr("This run has not finished."));
        auto* plot = new PlotWidget;
        fill(Plots, plot);
        plot->setObjectName("live");
        m_trace = plot;
        setCurrentIndex(Plots);
    }
    if (const auto& image = progress.image) {
        const QRectF area(0, 0, image->width * image->pixelUm, image->height * image->pixelUm);
        std::vector<float> lit = image->counts;
        std::erase(lit, 0.0F);
        m_trace->setImage({.width = image->width,
                           .height = image->height,
                           .values = image->counts,
                           .area = area,
                           .whole = area,
                           .lengthUnit = tr("µm"),
                           .valueLabel = tr("Count so far"),
                           .high = std::fmax(quantile(std::move(lit), 0.98), 2),
                           .hasScaleBar = true});
        return;
    }
    const LiveCurve& trace = progress.trace;
    m_trace->setChart({.x = {.label = trace.xLabel},
                       .y = {.label = trace.yLabel},
                       .series = {{.name = trace.yLabel, .style = Series::Style::Line, .x = trace.x, .y = trace.y}}});
}

void ResultTabs::showNoResult(const QString& why)
{
    for (const Tab tab : {Plots, Rows, Summary})
        fill(tab, hint(why));
}

void ResultTabs::fill(Tab tab, QWidget* content)
{
    if (tab == Plots)
        m_trace = nullptr;
    clearLayout(widget(tab)->layout());
    widget(tab)->layout()->addWidget(content);
    content->show(); // now, and not at the next turn of the event loop
}

} // namespace warpfit::ui

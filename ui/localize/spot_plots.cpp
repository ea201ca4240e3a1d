#include "ui/localize/spot_plots.h"

#include "core/analyses/localize/output/localize_summary.h"
#include "core/analyses/localize/output/localize_views.h"
#include "core/analyses/localize/output/spot_exports.h"
#include "core/analyses/localize/settings/kernel_options.h"
#include "core/base/text.h"
#include "core/job/settings/yaml_edit.h"
#include "ui/common/widgets.h"
#include "ui/localize/section_view.h"
#include "ui/localize/spot_image.h"

#include <QComboBox>
#include <QMenu>
#include <QSplitter>
#include <QToolButton>
#include <QVBoxLayout>

namespace warpfit::ui {
namespace {

namespace fs = std::filesystem;

/// The charts that are no column's histogram, by the data of their choices.
const std::map<std::string, Chart (*)(const Result&)> wholeCharts{{"(drift)", localize::driftChart},
                                                                  {"(count)", localize::spotsPerFrameChart},
                                                                  {"(frc)", localize::ringCorrelationChart}};

void publish(const fs::path& path, const std::function<void(PendingFile&)>& write)
{
    PendingFile file(path);
    write(file);
    file.publish();
}

} // namespace

SpotPlots::SpotPlots(ShownResult shown)
    : m_shown(std::move(shown)),
      m_filter(localize::filterOf(localize::postprocessSpecOf(localize::localizeSettings(m_shown.result->job)))),
      m_choice(new QComboBox), m_count(makeLabel({}, TextRole::Muted)),
      m_image(new SpotImage(m_shown.result, m_filter)), m_chart(new PlotWidget), m_measure(new QToolButton),
      m_section(new SectionView(
          m_shown.result, m_image,
          localize::Acquisition::of(m_shown.result->summary.at("result"), m_shown.result->table).hasDepth()))
{
    const Result& result = *m_shown.result;
    m_choice->setObjectName("plotChoice");
    m_choice->setAccessibleName(tr("Chart to show"));
    m_choice->addItem(tr("Filter or chart…"));
    for (const localize::Distribution& distribution : localize::distributionsOf(result))
        m_choice->addItem(qString(distribution.label), qString(distribution.column));
    if (result.tables.contains("drift"))
        m_choice->addItem(tr("Drift"), "(drift)");
    if (result.tables.contains("frc"))
        m_choice->addItem(tr("Resolution (FRC)"), "(frc)");
    m_choice->addItem(tr("Spots per frame"), "(count)");
    m_count->setWordWrap(false);
    m_chart->setObjectName("chart");
    m_chart->makeCompact();
    m_measure->setObjectName("measure");
    m_measure->setText(tr("Measure"));
    m_measure->setToolTip(tr("A ruler, with the profile along it and the view from the side"));
    m_measure->setCheckable(true);
    m_image->allowMeasuring(m_measure);
    m_image->addControl(makeSaveButton());
    m_section->setFilter(m_filter);
    m_section->hide();

    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->addWidget(m_image);
    splitter->addWidget(m_chart);
    splitter->addWidget(m_section);
    splitter->setStretchFactor(0, 1);
    splitter->setCollapsible(0, false);
    splitter->setSizes({400, 170, 230});
    auto* bar = new QHBoxLayout;
    bar->addWidget(m_choice);
    bar->addWidget(m_measure);
    bar->addWidget(m_count, 1);
    auto* column = new QVBoxLayout(this);
    column->addWidget(splitter, 1);
    column->addLayout(bar);

    connect(m_choice, &QComboBox::currentIndexChanged, this, &SpotPlots::showChoice);
    connect(m_measure, &QToolButton::toggled, this, &SpotPlots::toggleRuler);
    connect(m_chart, &PlotWidget::limitsDragged, this, &SpotPlots::moveLimits);
    connect(m_image, &SpotImage::drawn, this, [this](std::int64_t spots) {
        m_count->setText(
            (m_filter.empty() ? QString("%1") : tr("%1 within the filter")).arg(qString(counted(spots, "spot"))));
    });
    showChoice();
}

void SpotPlots::setFilter(localize::SpotFilter filter)
{
    m_filter = std::move(filter);
    m_image->setFilter(m_filter);
    m_section->setFilter(m_filter);
}

QWidget* SpotPlots::makeSaveButton()
{
    auto* button = new QToolButton;
    button->setText(tr("Save"));
    button->setPopupMode(QToolButton::InstantPopup);
    auto* menu = new QMenu(button);
    button->setMenu(menu);
    const auto add = [&](const char* name, const QString& text, auto act) {
        menu->addAction(text, this, act)->setObjectName(name);
    };
    const auto acquisition = localize::Acquisition::of(m_shown.result->summary.at("result"), m_shown.result->table);
    add("saveFigure", tr("This View as a Figure…"), [this] { saveFigure(); });
    add("savePicasso", tr("Spots for Picasso…"), [this, acquisition] {
        saveSpots("locs.hdf5", {tr("Picasso localizations (*.hdf5)")},
                  [acquisition](const fs::path& path, const TableRows& spots) {
                      // The dialog has asked only about the file that was named, and a raw movie's .yaml has such a
                      // name too.
                      const fs::path info = fs::path(path).replace_extension(".yaml");
                      if (info == path || (fs::exists(info) && !fs::exists(path)))
                          throw OutputError(
                              concat("Picasso also needs ", info.string(), ", which is taken. Choose another name."));
                      publish(info, [&](PendingFile& file) { localize::writePicassoInfo(file, acquisition); });
                      publish(path, [&](PendingFile& file) { localize::writePicassoSpots(file, spots, acquisition); });
                  });
    });
    add("saveThunderstorm", tr("Spots for ThunderSTORM…"), [this, acquisition] {
        saveSpots("thunderstorm.csv", {tr("ThunderSTORM table (*.csv)")},
                  [acquisition](const fs::path& path, const TableRows& spots) {
                      publish(path,
                              [&](PendingFile& file) { localize::writeThunderstormTable(file, spots, acquisition); });
                  });
    });
    menu->addSeparator();
    add("redoResult", tr("A New Result, Without Fitting Again"), [this] { redo(); });
    return button;
}

void SpotPlots::showChoice()
{
    const localize::Distribution chosen{m_choice->currentData().toString().toStdString(),
                                        m_choice->currentText().toStdString()};
    m_chart->setLimits({});
    m_chart->setVisible(!chosen.column.empty());
    if (chosen.column.empty())
        return;
    m_measure->setChecked(false);
    m_counting.start(
        [result = m_shown.result, chosen](const std::stop_token& /*stop*/) {
            return wholeCharts.contains(chosen.column) ? wholeCharts.at(chosen.column)(*result)
                                                       : localize::distributionChart(*result, chosen);
        },
        [this, column = chosen.column](const Chart& chart) {
            m_chart->setChart(chart);
            if (!wholeCharts.contains(column))
                m_chart->setLimits(m_filter.contains(column) ? m_filter.at(column) : std::array{-HUGE_VAL, HUGE_VAL});
        },
        {});
}

void SpotPlots::toggleRuler(bool isOn)
{
    if (isOn)
        m_choice->setCurrentIndex(0);
    // It starts across the middle of the view, so that the keyboard alone can place it.
    const QRectF view = m_image->view();
    const QPointF half(std::min(view.width(), view.height()) / 4, 0);
    m_section->setLine(isOn ? QLineF(view.center() - half, view.center() + half) : QLineF());
    m_section->setVisible(isOn);
}

void SpotPlots::moveLimits(std::array<double, 2> limits, bool isReleased)
{
    const std::string column = m_choice->currentData().toString().toStdString();
    const bool isOpen = std::isinf(limits[0]) && std::isinf(limits[1]);
    if (isOpen)
        m_filter.erase(column);
    else
        m_filter[column] = limits;
    setFilter(m_filter);
    const auto end = [](double value) { return std::isinf(value) ? Node() : Node::plain(exactNumber(value)); };
    if (isReleased)
        m_shown.edit("filter." + column,
                     isOpen ? std::nullopt : std::optional(Node::list({end(limits[0]), end(limits[1])})));
}

void SpotPlots::saveFigure()
{
    saveSpots("figure.png", {tr("PNG image (*.png)"), tr("PDF document (*.pdf)")},
              [view = m_image->renderView(3), look = m_image->look()](const fs::path& path, const TableRows& spots) {
                  const QString ending = qString(path.extension().string()).toLower();
                  if (ending != ".png" && ending != ".pdf")
                      throw OutputError(concat(path.string(), ": a figure's name must end in .png or .pdf."));
                  publish(path, [&](PendingFile& file) {
                      writeFigure(file, ending == ".png" ? FigureFormat::Png : FigureFormat::Pdf,
                                  localize::colouredSpots(spots, view, look, {}), view.pixelNm);
                  });
              });
}

void SpotPlots::saveSpots(const QString& name, const QStringList& filters,
                          const std::function<void(const fs::path&, const TableRows&)>& write)
{
    askWhereToSave(this, tr("Save"), name, filters, [this, write](const fs::path& path) {
        m_exports.emplace_back().start(
            [result = m_shown.result, filter = m_filter, write, path](const std::stop_token& /*stop*/) {
                const Integers rows = localize::passingRows(result->table, filter, true);
                write(path, TableRows(result->table, &rows));
                return path;
            },
            [this](const fs::path& saved) { announceSaved(this, saved); },
            [this](const QString& message) { showError(this, tr("Save"), message); });
    });
}

void SpotPlots::redo()
{
    JobText job = m_shown.currentJob();
    job.source = fs::path(job.source).stem().string() + " redone";
    const Outcome outcome =
        attempt([&] { job.yaml = editedYaml(job.yaml, "input", Node::string(m_shown.file.string())); });
    if (outcome.isDone())
        m_shown.runNewJob(job);
    else
        showError(this, tr("Save"), qString(outcome.message));
}

} // namespace warpfit::ui

#include "ui/curves/fit_plots.h"

#include "core/analyses/curve_fit/output/draw_views.h"
#include "core/analyses/curve_fit/output/fit_summary.h"
#include "core/base/text.h"
#include "ui/common/widgets.h"
#include "ui/curves/curve_list.h"
#include "ui/curves/map_view.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QSplitter>

namespace warpfit::ui {
namespace {

QComboBox* makeChoice(const char* name, const QString& purpose)
{
    auto* box = new QComboBox;
    box->setObjectName(name);
    box->setAccessibleName(purpose);
    box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    return box;
}

} // namespace

FitPlots::FitPlots(ShownResult shown)
    : m_shown(std::move(shown)), m_fitted(std::make_shared<const curve_fit::FittedCurves>(m_shown.result)),
      m_view(makeChoice("plotChoice", tr("What to plot"))), m_quantity(makeChoice("quantity", tr("Which value"))),
      m_against(makeChoice("against", tr("What to plot it against"))),
      m_trendModel(makeChoice("trendModel", tr("The trend's model"))), m_trendBar(makeTrendBar()),
      m_plot(new PlotWidget), m_residuals(new PlotWidget), m_parameters(makeLabel({}))
{
    const bool isSeveral = m_shown.result->table.rowCount() > 1 && !curve_fit::ParameterMaps::areIn(*m_shown.result);

    m_view->addItem(tr("Fit"), Fit);
    if (isSeveral)
        m_view->addItem(tr("Trend"), Trend);
    if (m_fitted->model().spec.isBayes) {
        for (const auto& [title, one] : {std::pair{tr("Trace"), Trace},
                                         {tr("Ranks"), Ranks},
                                         {tr("Pair"), Pair},
                                         {tr("Prior and posterior"), Prior}})
            m_view->addItem(title, one);
    }
    for (const std::string& name : curve_fit::quantityNames(*m_shown.result))
        m_quantity->addItem(qString(name));
    for (QComboBox* choice : {m_view, m_quantity, m_against})
        m_plot->addControl(choice);
    m_plot->setObjectName("fitPlot");
    m_residuals->follow(*m_plot);
    m_parameters->setObjectName("fitted");

    auto* right = new QWidget;
    auto* column = new QVBoxLayout(right);
    column->setSpacing(0);
    column->addWidget(m_plot, 3);
    column->addWidget(m_residuals, 1);
    column->addSpacing(8);
    column->addWidget(m_parameters);
    column->addWidget(m_trendBar);
    placeWithChooser(right);

    connect(m_view, &QComboBox::currentIndexChanged, this, &FitPlots::changeView);
    connect(m_quantity, &QComboBox::currentIndexChanged, this, &FitPlots::draw);
    connect(m_against, &QComboBox::currentIndexChanged, this, &FitPlots::draw);
    changeView();
}

void FitPlots::placeWithChooser(QWidget* plots)
{
    if (!curve_fit::ParameterMaps::areIn(*m_shown.result)) {
        m_curves = new CurveList(m_shown.result, m_fitted->model().spec.conditions);
        m_curves->placeBeside(plots, this);
        connect(m_curves, &CurveList::curveChosen, this, &FitPlots::draw);
        return;
    }
    m_map = new MapView(m_shown.result);
    connect(m_map, &MapView::curveChosen, this, &FitPlots::draw);
    auto* splitter = new QSplitter;
    splitter->setHandleWidth(1);
    splitter->addWidget(m_map);
    splitter->addWidget(plots);
    splitter->setSizes({5000, 5000});
    (new QVBoxLayout(this))->addWidget(splitter);
}

QWidget* FitPlots::makeTrendBar()
{
    m_trendModel->addItem(tr("a straight line"), QString());
    for (const std::string& name : curve_fit::builtinModelNames()) {
        if (curve_fit::ModelChoice{name}.maxTerms() == 0)
            m_trendModel->addItem(qString(name), qString(name));
    }
    auto* button = new QPushButton(tr("Fit This Trend"));
    button->setObjectName("fitTrend");
    button->setProperty("role", "primary");
    connect(button, &QPushButton::clicked, this, [this] {
        const std::string quantity = m_quantity->currentText().toStdString();
        const std::string against = m_against->currentData().toString().toStdString();
        m_shown.runNewJob(
            {curve_fit::trendJob(m_shown.file, quantity, against, m_trendModel->currentData().toString().toStdString()),
             concat(quantity, " against ", against), m_shown.file.parent_path()});
    });
    auto* bar = new QWidget;
    auto* row = new QHBoxLayout(bar);
    row->setContentsMargins({});
    row->addStretch();
    row->addWidget(new QLabel(tr("Model")));
    row->addWidget(m_trendModel);
    row->addWidget(button);
    return bar;
}

FitPlots::View FitPlots::view() const
{
    return static_cast<View>(m_view->currentData().toInt());
}

std::int64_t FitPlots::curve() const
{
    return m_map ? m_map->curve() : m_curves->curve();
}

void FitPlots::changeView()
{
    const QSignalBlocker quiet(m_against);
    m_against->clear();
    for (const std::string& name : view() == Trend ? m_fitted->trendAxes() : curve_fit::quantityNames(*m_shown.result))
        m_against->addItem(tr("against %1").arg(qString(name)), qString(name));
    if (view() == Pair)
        m_against->setCurrentIndex((m_quantity->currentIndex() + 1) % m_against->count());
    m_quantity->setVisible(view() != Fit);
    m_against->setVisible(view() == Trend || view() == Pair);
    m_residuals->setVisible(view() == Fit);
    m_parameters->setVisible(view() != Trend);
    m_trendBar->setVisible(view() == Trend);
    draw();
}

void FitPlots::draw()
{
    const std::string against = m_against->currentData().toString().toStdString();
    if (view() == Trend)
        m_trendModel->setCurrentIndex(m_trendModel->findData(qString(m_fitted->trendModel(against))));
    showParameters();
    m_drawing.start(
        [fitted = m_fitted, shown = view(), index = curve(), quantity = m_quantity->currentText().toStdString(),
         against](const std::stop_token& stop) -> std::array<Chart, 2> {
            // clang-format off
            switch (shown) {
            case Trend: return {fitted->trendChart(quantity, against)};
            case Trace: return {curve_fit::traceChart(*fitted, index, quantity)};
            case Ranks: return {curve_fit::rankChart(*fitted, index, quantity)};
            case Pair: return {curve_fit::pairChart(*fitted, index, against, quantity)};
            case Prior: return {curve_fit::priorChart(*fitted, index, quantity)};
            default: return fitted->fitCharts(index, stop);
            }
            // clang-format on
        },
        [this](const std::array<Chart, 2>& charts) {
            m_residuals->setChart(charts[1]);
            m_plot->setChart(charts[0]);
        },
        [this](const QString& message) { m_parameters->setText(message); });
}

void FitPlots::showParameters()
{
    const Table& table = m_shown.result->table;
    const std::string status = table.column("status").text(curve());
    QStringList parts(status == "ok" ? 0 : 1, qString(status) + ':');
    for (const std::string& name : curve_fit::quantityNames(*m_shown.result)) {
        if (const std::string text = curve_fit::quantityText(*m_shown.result, name, curve()); !text.empty())
            parts.push_back(qString(concat(name, " = ", text)).replace(' ', QChar::Nbsp));
    }
    if (const std::string text = curve_fit::goodnessText(*m_shown.result, curve()); !text.empty())
        parts.push_back(qString(text).replace(' ', QChar::Nbsp));
    setRole(m_parameters, status == "ok" ? TextRole::Note : TextRole::Warning);
    m_parameters->setText(parts.join("      "));
}

} // namespace warpfit::ui

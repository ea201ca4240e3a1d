#include "ui/plots/plot_widget.h"

#include "core/base/text.h"
#include "core/io/csv_writer.h"
#include "core/job/run_job.h"
#include "ui/common/widgets.h"
#include "ui/plots/plot_overlays.h"
#include "ui/plots/plot_series.h"
#include "ui/plots/plot_style.h"

#include <QBoxLayout>
#include <QClipboard>
#include <QMenu>
#include <QSvgGenerator>
#include <QToolButton>

namespace warpfit::ui {
namespace {

QCPColorGradient gradientOf(Palette palette)
{
    QCPColorGradient gradient;
    constexpr int steps = 20;
    for (int step = 0; step <= steps; ++step)
        gradient.setColorStopAt(1.0 * step / steps, qColour(colourOf(palette, 1.0 * step / steps)));
    gradient.setNanHandling(QCPColorGradient::nhNanColor);
    gradient.setNanColor(palette == Palette::Even || palette == Palette::Diverging ? Qt::gray : Qt::black);
    return gradient;
}

bool saveSvg(QCustomPlot& plot, const QString& path)
{
    QSvgGenerator svg;
    svg.setFileName(path);
    svg.setSize(plot.size());
    svg.setViewBox(plot.rect());
    svg.setResolution(plot.logicalDpiX());
    QCPPainter painter;
    if (!painter.begin(&svg))
        return false;
    painter.setModes(QCPPainter::pmVectorized | QCPPainter::pmNoCaching);
    plot.toPainter(&painter, plot.width(), plot.height());
    return painter.end();
}

} // namespace

PlotWidget::PlotWidget(QWidget* parent)
    : QWidget(parent), m_plot(new QCustomPlot), m_readout(makeLabel({}, TextRole::Muted))
{
    stylePlot(*m_plot);
    m_plot->setInteractions(QCP::iRangeDrag | QCP::iRangeZoom);
    m_plot->setMinimumSize(220, 120);
    m_plot->setAccessibleName(tr("Plot"));
    m_readout->setWordWrap(false);
    m_readout->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);

    auto* button = new QToolButton;
    button->setText(tr("Plot"));
    button->setPopupMode(QToolButton::InstantPopup);
    button->setMenu(new QMenu(button));
    buildMenu(button->menu());
    m_plot->setContextMenuPolicy(Qt::ActionsContextMenu);
    m_plot->addActions(button->menu()->actions());

    auto* bar = new QHBoxLayout;
    bar->setSpacing(8);
    bar->addWidget(m_readout, 1);
    bar->addWidget(button);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(4);
    column->addLayout(bar);
    column->addWidget(m_plot, 1);
    connectMouse();
}

void PlotWidget::addControl(QWidget* control)
{
    auto* bar = qobject_cast<QBoxLayout*>(layout()->itemAt(0)->layout());
    bar->insertWidget(bar->indexOf(m_readout), control);
}

void PlotWidget::makeCompact()
{
    m_readout->hide();
    findChild<QToolButton*>()->hide();
}

void PlotWidget::follow(PlotWidget& leader)
{
    makeCompact();
    m_plot->setMinimumHeight(110);
    m_plot->setInteractions({});
    connect(leader.m_plot, &QCustomPlot::afterReplot, this, [this, other = leader.m_plot] {
        styleAxis(*m_plot->xAxis, {}, other->xAxis->scaleType() == QCPAxis::stLogarithmic);
        m_plot->xAxis->setRange(other->xAxis->range());
        m_plot->axisRect()->setMinimumMargins(
            {other->axisRect()->margins().left(), 6, other->axisRect()->margins().right(), 0});
        m_plot->replot(QCustomPlot::rpQueuedReplot);
    });
}

void PlotWidget::zoomWith(PlotWidget& other)
{
    for (const auto& [from, to] : {std::pair(this, &other), std::pair(&other, this)}) {
        connect(from->m_plot, &QCustomPlot::afterReplot, to, [from = from, to = to] {
            // Each keeps its pixels square, so only the centre and the lesser extent need agree.
            const QRectF wanted = from->view();
            const QRectF shown = to->view();
            const double side = std::min(wanted.width(), wanted.height());
            const double miss = (wanted.center() - shown.center()).manhattanLength() +
                                std::abs(side - std::min(shown.width(), shown.height()));
            if (!from->m_hasMoved || (miss < 1e-6 * side && from->m_zoomed == to->m_zoomed))
                return;
            to->m_zoomed = from->m_zoomed;
            to->m_hasMoved = false;
            to->m_plot->xAxis->setRange(wanted.center().x(), side, Qt::AlignCenter);
            to->m_plot->yAxis->setRange(wanted.center().y(), side, Qt::AlignCenter);
            to->m_plot->replot(QCustomPlot::rpQueuedReplot);
        });
    }
}

void PlotWidget::buildMenu(QMenu* menu)
{
    menu->addAction(tr("Export…"), this, &PlotWidget::exportContent);
    menu->addAction(tr("Copy Image"), this,
                    [this] { QGuiApplication::clipboard()->setPixmap(m_plot->toPixmap(0, 0, 2)); });
    menu->addSeparator();
    menu->addAction(tr("Reset View"), this, &PlotWidget::resetView);
    for (const int axis : {0, 1}) {
        menu->addAction(axis == 0 ? tr("Switch x: Linear or Logarithmic") : tr("Switch y: Linear or Logarithmic"), this,
                        [this, axis] {
                            m_logarithmic.at(axis) = !(axis == 0 ? m_chart.x : m_chart.y).logarithmic;
                            m_zoomed = false;
                            setChart(m_chart);
                        })
            ->setData(true); // for charts only
    }
}

void PlotWidget::connectMouse()
{
    connect(m_plot, &QCustomPlot::mousePress, this, [this](QMouseEvent* event) {
        m_hasMoved = true;
        m_pressedAt = event->position();
        const bool selects =
            m_selecting && (m_selecting->isChecked() || event->modifiers().testFlag(Qt::ControlModifier));
        const bool zooms = event->modifiers().testFlag(Qt::ShiftModifier);
        m_plot->setSelectionRectMode(zooms ? QCP::srmZoom : (selects ? QCP::srmCustom : QCP::srmNone));
    });
    connect(m_plot->selectionRect(), &QCPSelectionRect::accepted, this, [this] {
        QCPRange range = m_plot->selectionRect()->range(m_plot->xAxis);
        range.normalize();
        if (m_plot->selectionRectMode() == QCP::srmCustom && range.size() > 0) {
            m_selecting->setChecked(false);
            Q_EMIT rangeSelected(range.lower, range.upper);
        }
    });
    connect(m_plot, &QCustomPlot::mouseMove, this, [this](QMouseEvent* event) {
        m_zoomed =
            m_zoomed || (event->buttons().testFlag(Qt::LeftButton) && m_plot->selectionRectMode() != QCP::srmCustom);
        readOut(event->position());
    });
    connect(m_plot, &QCustomPlot::mouseRelease, this, [this](QMouseEvent* event) {
        if (event->button() == Qt::LeftButton && (event->position() - m_pressedAt).manhattanLength() < 4)
            Q_EMIT clicked(
                {m_plot->xAxis->pixelToCoord(m_pressedAt.x()), m_plot->yAxis->pixelToCoord(m_pressedAt.y())});
    });
    connect(m_plot, &QCustomPlot::mouseWheel, this, [this] { m_zoomed = m_hasMoved = true; });
    connect(m_plot, &QCustomPlot::mouseDoubleClick, this, &PlotWidget::resetView);
    connect(m_plot, &QCustomPlot::legendClick, this, [this](QCPLegend* /*legend*/, QCPAbstractLegendItem* item) {
        if (auto* entry = qobject_cast<QCPPlottableLegendItem*>(item)) {
            const QString name = entry->plottable()->name();
            if (!m_hiddenSeries.removeOne(name))
                m_hiddenSeries.push_back(name);
            QTimer::singleShot(0, this, [this] { setChart(m_chart); }); // which deletes the item
        }
    });
    connect(m_plot, &QCustomPlot::afterLayout, this, &PlotWidget::keepPixelsSquare);
    for (const QCPAxis* axis : {m_plot->xAxis, m_plot->yAxis})
        connect(axis, qOverload<const QCPRange&>(&QCPAxis::rangeChanged), this, &PlotWidget::viewChanged);
}

void PlotWidget::setChart(const Chart& chart)
{
    m_zoomed = m_zoomed && chart.title == m_chart.title && chart.x.label == m_chart.x.label;
    m_chart = chart;
    m_chart.x.logarithmic = m_logarithmic[0].value_or(chart.x.logarithmic);
    m_chart.y.logarithmic = m_logarithmic[1].value_or(chart.y.logarithmic);
    m_plot->clearPlottables();
    m_plot->clearItems();
    setTitle(*m_plot, qString(m_chart.title));
    styleAxis(*m_plot->xAxis, qString(m_chart.x.label), m_chart.x.logarithmic);
    styleAxis(*m_plot->yAxis, qString(m_chart.y.label), m_chart.y.logarithmic);
    if (m_chart.guideY) {
        auto* guide = new QCPItemStraightLine(m_plot);
        guide->point1->setCoords(1, *m_chart.guideY);
        guide->point2->setCoords(2, *m_chart.guideY);
        guide->setPen({Qt::gray, 1, Qt::DashLine});
    }
    std::int64_t leftOut = 0;
    for (std::size_t i = 0; i < m_chart.series.size(); ++i)
        leftOut += addSeries(*m_plot, m_chart, i, !m_hiddenSeries.contains(qString(m_chart.series[i].name)));
    m_note = leftOut == 0 ? QString() : tr("A log axis cannot show %1.").arg(qString(counted(leftOut, "point")));
    m_readout->setText(m_note);
    placeLegend(*m_plot, m_plot->legend->itemCount() > 0);
    if (m_zoomed)
        m_plot->replot(QCustomPlot::rpQueuedReplot);
    else
        resetView();
}

void PlotWidget::setImage(const PlotImage& image)
{
    if (!m_map) {
        m_map = new QCPColorMap(m_plot->xAxis, m_plot->yAxis);
        m_map->setInterpolate(false);
        m_colourBar = new QCPColorScale(m_plot);
        m_colourBar->setBarWidth(12);
        m_plot->plotLayout()->addElement(1, 1, m_colourBar);
        m_map->setColorScale(m_colourBar);
        auto* aligned = new QCPMarginGroup(m_plot);
        m_plot->axisRect()->setMarginGroup(QCP::msTop | QCP::msBottom, aligned);
        m_colourBar->setMarginGroup(QCP::msTop | QCP::msBottom, aligned);
        m_plot->yAxis->setRangeReversed(!image.isUpright);
        m_scaleBar = new ScaleBar(m_plot);
        m_markers = m_plot->addGraph();
        m_markers->setLineStyle(QCPGraph::lsNone);
        m_markers->setAdaptiveSampling(false);
        m_markers->setScatterStyle({QCPScatterStyle::ssCircle, QPen(QColor(0xff, 0xb0, 0x00), 1.3), Qt::NoBrush, 13});
        for (QAction* action : m_plot->actions())
            action->setVisible(!action->data().toBool());
    }
    styleAxis(*m_plot->xAxis, tr("%1 (%2)").arg(image.axisNames[0], image.lengthUnit), false);
    styleAxis(*m_plot->yAxis, tr("%1 (%2)").arg(image.axisNames[1], image.lengthUnit), false);
    setTitle(*m_plot, image.title);
    styleAxis(*m_colourBar->axis(), image.valueLabel, false);
    m_plot->xAxis->grid()->setVisible(false);
    m_plot->yAxis->grid()->setVisible(false);

    // QCustomPlot places the centres of the outer cells.
    const QPointF half(image.area.width() / image.width / 2, image.area.height() / image.height / 2);
    const QRectF centres(image.area.topLeft() + half, image.area.bottomRight() - half);
    QCPColorMapData& cells = *m_map->data();
    cells.clearAlpha();
    cells.setSize(image.width, image.height);
    cells.setRange({centres.left(), centres.right()}, {centres.top(), centres.bottom()});
    for (int y = 0; y < image.height; ++y) {
        for (int x = 0; x < image.width; ++x) {
            const std::size_t at = static_cast<std::size_t>(y) * image.width + x;
            cells.setCell(x, y, std::isfinite(image.values[at]) ? image.values[at] : emptyCell);
            if (!image.brightness.empty())
                cells.setAlpha(x, y, static_cast<unsigned char>(255 * image.brightness[at]));
        }
    }
    m_scaleBar->setVisible(image.hasScaleBar);
    m_plot->axisRect()->setBackground(image.hasScaleBar ? QBrush(Qt::black) : QBrush());
    m_map->setGradient(gradientOf(image.palette));
    m_map->setDataRange({image.low, image.high > image.low ? image.high : image.low + 1});
    if (std::exchange(m_whole, image.whole) != image.whole)
        resetView();
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

void PlotWidget::setMarkers(const QList<QPointF>& points)
{
    m_markers->data()->clear();
    for (const QPointF point : points)
        m_markers->addData(point.x(), point.y());
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

void PlotWidget::setLimits(std::optional<std::array<double, 2>> limits)
{
    if (!m_limits)
        m_limits = new LimitHandles(m_plot, std::bind_front(&PlotWidget::limitsDragged, this));
    m_limits->setVisible(limits.has_value());
    m_limits->setLimits(limits.value_or(std::array{0.0, 0.0}));
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

void PlotWidget::resetView()
{
    m_zoomed = false;
    const auto x = m_map ? std::array{m_whole.left(), m_whole.right()} : m_chart.xLimits();
    const auto y = m_map ? std::array{m_whole.top(), m_whole.bottom()} : m_chart.yLimits();
    m_plot->xAxis->setRange(x[0], x[1]);
    m_plot->yAxis->setRange(y[0], y[1]);
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

void PlotWidget::showRangeOfX(double low, double high)
{
    m_zoomed = m_hasMoved = true;
    m_plot->xAxis->setRange(low, high);
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

void PlotWidget::keepPixelsSquare()
{
    const QSizeF pixels = m_plot->axisRect()->size();
    if (!m_map || pixels.isEmpty())
        return;
    const QRectF wanted = m_zoomed ? view() : m_whole;
    const QSizeF size = pixels.scaled(wanted.size(), Qt::KeepAspectRatioByExpanding);
    if (m_zoomed && std::abs(size.width() * size.height() / (wanted.width() * wanted.height()) - 1) < 1e-6)
        return;
    m_plot->xAxis->setRange(wanted.center().x(), size.width(), Qt::AlignCenter);
    m_plot->yAxis->setRange(wanted.center().y(), size.height(), Qt::AlignCenter);
    m_plot->axisRect()->update(QCPLayoutElement::upPreparation); // the ticks were made for the old ranges
}

QRectF PlotWidget::view() const
{
    return {m_plot->xAxis->range().lower, m_plot->yAxis->range().lower, m_plot->xAxis->range().size(),
            m_plot->yAxis->range().size()};
}

QPoint PlotWidget::onScreen(QPointF point) const
{
    return m_plot->mapToGlobal(
        QPointF(m_plot->xAxis->coordToPixel(point.x()), m_plot->yAxis->coordToPixel(point.y())).toPoint());
}

QSize PlotWidget::viewPixels() const
{
    return m_plot->axisRect()->size() * devicePixelRatioF();
}

void PlotWidget::readOut(QPointF position)
{
    const double x = m_plot->xAxis->pixelToCoord(position.x());
    const double y = m_plot->yAxis->pixelToCoord(position.y());
    std::string text;
    if (m_map && m_whole.contains(x, y))
        text = concat("x ", roundedNumber(x, 4), ", y ", roundedNumber(y, 4), ": ",
                      roundedNumber(m_map->data()->data(x, y), 4));
    double nearest = 24; // pixels
    for (const Series& series : m_chart.series) {
        for (std::size_t i = 0; i < series.x.size() && !m_hiddenSeries.contains(qString(series.name)); ++i) {
            const QPointF point(m_plot->xAxis->coordToPixel(series.x[i]), m_plot->yAxis->coordToPixel(series.y[i]));
            if (const double distance = QLineF(point, position).length(); distance < nearest) {
                nearest = distance;
                text = concat(series.name, series.name.empty() ? "" : ": ", roundedNumber(series.y[i], 4), " at ",
                              roundedNumber(series.x[i], 4));
            }
        }
    }
    m_readout->setText(text.empty() ? m_note : qString(text));
}

void PlotWidget::exportContent()
{
    QStringList filters{tr("PNG image (*.png)"), tr("SVG drawing (*.svg)"), tr("PDF document (*.pdf)")};
    if (!m_map)
        filters.push_back(tr("The plot's data (*.csv)"));
    askWhereToSave(this, tr("Export Plot"), "plot.png", filters, [this](const std::filesystem::path& path) {
        if (const Outcome outcome = attempt([&] { save(path); }); outcome.isDone())
            announceSaved(this, path);
        else
            showError(this, tr("Export Plot"), qString(outcome.message));
    });
}

void PlotWidget::save(const std::filesystem::path& path)
{
    const QString ending = qString(path.extension().string()).toLower();
    if (ending == ".csv" && !m_map) {
        exportCsv(path, TableRows(m_chart.table()));
        return;
    }
    if (ending != ".png" && ending != ".svg" && ending != ".pdf")
        throw OutputError(
            concat(path.string(), ": the name must end in .png, .svg or .pdf, which says what to write."));
    PendingFile file(path);
    const QString draft = qString(file.path().string());
    constexpr int printDpi = 288;
    bool saved = false;
    if (ending == ".png")
        saved = m_plot->savePng(draft, 0, 0, printDpi / 96.0, -1, printDpi);
    else
        saved = ending == ".svg" ? saveSvg(*m_plot, draft) : m_plot->savePdf(draft);
    if (!saved)
        throw file.error();
    file.publish();
}

} // namespace warpfit::ui

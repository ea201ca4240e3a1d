#include "ui/plots/plot_widget.h"

#include "core/base/text.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/plots/plot_overlays.h"
#include "ui/plots/plot_series.h"
#include "ui/plots/plot_style.h"

#include <QBoxLayout>
#include <QClipboard>
#include <QMenu>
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

} // namespace

PlotWidget::PlotWidget(QWidget* parent)
    : QWidget(parent), m_plot(new QCustomPlot), m_readout(makeLabel({}, TextRole::Muted))
{
    stylePlot(*m_plot);
    colourPlot(*m_plot, isDarkTheme(), nullptr);
    m_plot->setFocusPolicy(Qt::StrongFocus);
    m_plot->installEventFilter(this);
    showFocusOf(m_plot);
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
        connect(from->m_plot, &QCustomPlot::afterReplot, to, [from, to] {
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
    menu->addAction(tr("Size of Exports…"), this, &PlotWidget::askExportSize)->setObjectName("exportSize");
    menu->addAction(tr("Copy Image"), this, &PlotWidget::copyImage);
    menu->addAction(tr("Show Data"), this, &PlotWidget::showData)->setObjectName("showData");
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
        m_plot->setSelectionRectMode(selects ? QCP::srmCustom : QCP::srmNone);
        if (event->modifiers().testFlag(Qt::ShiftModifier))
            m_plot->setSelectionRectMode(QCP::srmZoom);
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
    connect(m_plot, &QCustomPlot::afterLayout, this, [this] {
        keepPixelsSquare();
        if (fitTicks(*m_plot->xAxis)) // their labels are no taller for it, so the layout stands
            m_plot->axisRect()->update(QCPLayoutElement::upPreparation);
        for (QCPAxis* axis : {m_plot->yAxis, m_colourBar ? m_colourBar->axis() : m_plot->yAxis}) {
            if (fitLabel(*axis))
                QTimer::singleShot(0, m_plot, [this] { m_plot->replot(QCustomPlot::rpQueuedReplot); });
        }
    });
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
    const auto labelOf = [&image](std::size_t axis) {
        const QString& name = image.axisNames.at(axis);
        return image.lengthUnit.isEmpty() ? name : tr("%1 (%2)").arg(name, image.lengthUnit);
    };
    styleAxis(*m_plot->xAxis, labelOf(0), false);
    styleAxis(*m_plot->yAxis, labelOf(1), false);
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
            cells.setCell(x, y, std::isfinite(image.values[at]) ? image.values[at] : notANumber);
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
    if (!m_markers)
        return;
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

void PlotWidget::allowMeasuring(QAbstractButton* button)
{
    m_ruler = new Ruler(m_plot, std::bind_front(&QAbstractButton::isChecked, button),
                        std::bind_front(&PlotWidget::rulerDrawn, this));
}

void PlotWidget::setRuler(QLineF line, double thickness)
{
    m_ruler->setLine(line, thickness);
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
    if (m_map && m_whole.contains(x, y)) {
        const double value = m_map->data()->data(x, y);
        text = concat("x ", roundedNumber(x, 4), ", y ", roundedNumber(y, 4),
                      std::isnan(value) ? "" : ": " + roundedNumber(value, 4));
    }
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

void PlotWidget::restyle(bool dark)
{
    const bool wasDark = isDark(*m_plot);
    colourPlot(*m_plot, dark, m_colourBar);
    if (dark != wasDark && !m_map)
        setChart(m_chart);
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

void PlotWidget::changeEvent(QEvent* event)
{
    if (event->type() == QEvent::StyleChange)
        restyle(isDarkTheme());
    QWidget::changeEvent(event);
}

bool PlotWidget::eventFilter(QObject* /*watched*/, QEvent* event)
{
    return event->type() == QEvent::KeyPress && takeKey(static_cast<QKeyEvent*>(event)->key());
}

bool PlotWidget::takeKey(int key)
{
    const auto pan = [](QCPAxis* axis, double pixels) {
        const auto moved = [&](double end) { return axis->pixelToCoord(axis->coordToPixel(end) + pixels); };
        axis->setRange(moved(axis->range().lower), moved(axis->range().upper));
    };
    if (key == Qt::Key_0) {
        resetView();
        return true;
    }
    if (key == Qt::Key_Left || key == Qt::Key_Right) {
        pan(m_plot->xAxis, (key == Qt::Key_Left ? -0.1 : 0.1) * m_plot->axisRect()->width());
    } else if (key == Qt::Key_Up || key == Qt::Key_Down) {
        pan(m_plot->yAxis, (key == Qt::Key_Up ? -0.1 : 0.1) * m_plot->axisRect()->height());
    } else if (key == Qt::Key_Plus || key == Qt::Key_Equal || key == Qt::Key_Minus) {
        for (QCPAxis* axis : {m_plot->xAxis, m_plot->yAxis})
            axis->scaleRange(key == Qt::Key_Minus ? 1.25 : 0.8);
    } else {
        return false;
    }
    m_zoomed = m_hasMoved = true;
    m_plot->replot(QCustomPlot::rpQueuedReplot);
    return true;
}

} // namespace warpfit::ui

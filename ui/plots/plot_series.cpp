#include "ui/plots/plot_series.h"
#include "ui/plots/plot_style.h"

#include <qcustomplot.h>

#include <numeric>

namespace warpfit::ui {
namespace {

using enum Series::Style;

constexpr qsizetype cloudPoints = 500; // beyond which points are small and faint

class QuickGraph final : public QCPGraph {
public:
    using QCPGraph::QCPGraph;

protected:
    /// QCustomPlot draws a line in one stroke when it exports, which for a jagged one takes Qt half a minute.
    void drawLinePlot(QCPPainter* painter, const QVector<QPointF>& points) const override
    {
        if (painter->modes().testFlag(QCPPainter::pmVectorized) || painter->pen().style() != Qt::SolidLine) {
            QCPGraph::drawLinePlot(painter, points);
            return;
        }
        applyDefaultAntialiasingHint(painter);
        for (qsizetype i = 1; i < points.size(); ++i) {
            if (std::isfinite(points[i - 1].y() + points[i].y()))
                painter->drawLine(points[i - 1], points[i]);
        }
    }

    /// On the screen, a cloud's marker is drawn once and copied.
    void drawScatterPlot(QCPPainter* painter, const QVector<QPointF>& points,
                         const QCPScatterStyle& style) const override
    {
        if (points.size() <= cloudPoints || painter->modes().testFlag(QCPPainter::pmNoCaching)) {
            QCPGraph::drawScatterPlot(painter, points, style);
            return;
        }
        const double ratio = painter->device()->devicePixelRatioF();
        const int side = qCeil((style.size() + 2) * ratio);
        const QPointF centre = QPointF(side, side) / (2 * ratio);
        QImage marker(side, side, QImage::Format_ARGB32_Premultiplied);
        marker.setDevicePixelRatio(ratio);
        marker.fill(Qt::transparent);
        QCPPainter onMarker(&marker);
        onMarker.setRenderHint(QPainter::Antialiasing);
        style.applyTo(&onMarker, pen());
        style.drawShape(&onMarker, centre);
        onMarker.end();
        painter->setAntialiasing(false);
        for (const QPointF& point : points)
            painter->drawImage(point - centre, marker);
    }
};

/// The points that the axes can show, in the order of x.
struct Drawable {
    QVector<double> x;
    QVector<double> y;
    QVector<double> low;
    QVector<double> high;
    std::int64_t leftOut = 0;

    Drawable(const Chart& chart, const Series& series)
    {
        std::vector<std::size_t> order;
        for (std::size_t i = 0; i < series.x.size(); ++i) {
            const bool isOffAxis =
                (chart.x.logarithmic && series.x[i] <= 0) || (chart.y.logarithmic && series.y[i] <= 0);
            leftOut += isOffAxis && (series.style == Points || series.style == MarkedLine) ? 1 : 0;
            if (!isOffAxis && std::isfinite(series.x[i]))
                order.push_back(i);
        }
        std::ranges::stable_sort(order, {}, [&](std::size_t i) { return series.x[i]; });
        const double floor = chart.y.logarithmic ? 1e-3 * chart.yLimits()[0] : -HUGE_VAL;
        for (const std::size_t i : order) {
            x.push_back(series.x[i]);
            y.push_back(std::isfinite(series.y[i]) ? series.y[i] : notANumber);
            if (!series.low.empty()) {
                low.push_back(std::max(series.low[i], floor));
                high.push_back(series.high[i]);
            }
        }
    }
};

QCPGraph* addBand(QCustomPlot& plot, const Drawable& points, QColor fill)
{
    QCPGraph* low = plot.addGraph();
    QCPGraph* high = plot.addGraph();
    low->setData(points.x, points.low, true);
    high->setData(points.x, points.high, true);
    low->setPen(Qt::NoPen);
    high->setPen(Qt::NoPen);
    fill.setAlpha(60);
    high->setBrush(fill);
    high->setChannelFillGraph(low);
    return high;
}

void addErrorBars(QCustomPlot& plot, QCPGraph& graph, const Drawable& points, const QColor& colour)
{
    auto* bars = new QCPErrorBars(plot.xAxis, plot.yAxis);
    bars->setDataPlottable(&graph);
    bars->setPen({colour, 1.2});
    bars->setSymbolGap(0);
    for (qsizetype i = 0; i < points.x.size(); ++i)
        bars->addData(points.y[i] - points.low[i], points.high[i] - points.y[i]);
}

QCPGraph* addGraph(QCustomPlot& plot, const Series& series, const Drawable& points, std::size_t index, QColor colour)
{
    constexpr std::array dashes{Qt::SolidLine, Qt::DashLine, Qt::DotLine, Qt::DashDotLine};
    constexpr std::array shapes{QCPScatterStyle::ssCircle, QCPScatterStyle::ssSquare, QCPScatterStyle::ssTriangle,
                                QCPScatterStyle::ssDiamond, QCPScatterStyle::ssTriangleInverted};
    const std::size_t kind = series.colour || series.style == ThinLine ? 0 : index;
    QCPGraph* graph = new QuickGraph(plot.xAxis, plot.yAxis);
    graph->setData(points.x, points.y, true);
    graph->setPen({colour, series.style == ThinLine ? 1 : 1.8, dashes.at(kind % dashes.size())});
    if (series.style == Points)
        graph->setLineStyle(QCPGraph::lsNone);
    if (series.style == Points && points.x.size() > cloudPoints) {
        colour.setAlpha(110);
        graph->setAdaptiveSampling(points.x.size() > 20'000);
        graph->setScatterStyle({QCPScatterStyle::ssCircle, QPen(Qt::transparent), colour, 3.5});
    } else if (series.style == Points || series.style == MarkedLine) {
        graph->setScatterStyle({shapes.at(kind % shapes.size()), colour, colour, series.style == Points ? 5.0 : 6.0});
    }
    return graph;
}

} // namespace

std::int64_t addSeries(QCustomPlot& plot, const Chart& chart, std::size_t index, bool shown)
{
    const Series& series = chart.series[index];
    const Drawable points(chart, series);
    const QColor colour = QColor(seriesColours.at((series.colour ? *series.colour : index) % seriesColours.size()))
                              .lighter(isDark(plot) ? 130 : 100);
    if (series.style == Bars) {
        auto* bars = new QCPBars(plot.xAxis, plot.yAxis);
        bars->setData(points.x, points.y);
        bars->setWidth(series.x.size() > 1 ? 0.92 * (series.x[1] - series.x[0]) : 0.5);
        bars->setPen(Qt::NoPen);
        bars->setBrush(colour);
        return 0;
    }
    const bool hasBand = !series.low.empty() && shown;
    if (hasBand && series.style != Points && series.style != Area)
        addBand(plot, points, colour);
    QCPGraph* graph =
        series.style == Area ? addBand(plot, points, colour) : addGraph(plot, series, points, index, colour);
    if (hasBand && series.style == Points)
        addErrorBars(plot, *graph, points, colour);
    graph->setName(QString::fromStdString(series.name));
    graph->setVisible(shown);
    if (!series.name.empty() && graph->addToLegend() && !shown)
        plot.legend->itemWithPlottable(graph)->setTextColor(Qt::gray);
    return points.leftOut;
}

} // namespace warpfit::ui

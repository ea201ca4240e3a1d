#include "ui/plots/plot_style.h"

#include "core/base/text.h"
#include "core/io/chart.h"

namespace warpfit::ui {
namespace {

constexpr QColor ink(0x3a, 0x43, 0x50);

/// Writes 2 M for 2e+06, where no digit is lost by it.
template <class Ticker>
class ReadableTicker final : public Ticker {
public:
    explicit ReadableTicker(double scaledFrom) : m_scaledFrom(scaledFrom) {}

protected:
    QString getTickLabel(double tick, const QLocale& /*locale*/, QChar /*format*/, int /*precision*/) override
    {
        const bool scaled =
            std::abs(tick) >= m_scaledFrom && QString::number(tick, 'g', 3).toDouble() == std::round(tick);
        return QString::fromStdString(scaled ? scaledNumber(tick) : roundedNumber(tick + 0.0, 8));
    }

private:
    double m_scaledFrom;
};

} // namespace

void stylePlot(QCustomPlot& plot)
{
    plot.setPlottingHint(QCP::phFastPolylines); // without it, a wide pen takes seconds over many points
    plot.setAutoAddPlottableToLegend(false);
    plot.axisRect()->setMinimumMargins({72, 12, 16, 12}); // so that stacked plots line up
    plot.legend->setBorderPen(Qt::NoPen);
    plot.legend->setTextColor(ink);
    plot.legend->setFont(plot.font());
    plot.legend->setMargins({8, 0, 8, 4});
    plot.legend->setRowSpacing(0);
    plot.plotLayout()->setRowSpacing(0);
    plot.plotLayout()->insertRow(0);
    QFont bold = plot.font();
    bold.setBold(true);
    auto* title = new QCPTextElement(&plot, {}, bold);
    title->setTextColor(ink);
    plot.plotLayout()->addElement(0, 0, title);
}

void styleAxis(QCPAxis& axis, const QString& label, bool logarithmic)
{
    axis.setLabel(label);
    axis.setScaleType(logarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    if (logarithmic)
        axis.setTicker(QSharedPointer<ReadableTicker<QCPAxisTickerLog>>::create(1e3));
    else
        axis.setTicker(QSharedPointer<ReadableTicker<QCPAxisTicker>>::create(1e5));
    axis.ticker()->setTickCount(logarithmic ? 3 : 5); // a short logarithmic axis crowds its upper ticks
    axis.setLabelColor(ink);
    axis.setTickLabelColor(ink);
    axis.setBasePen({ink});
    axis.setTickPen({ink});
    axis.setTickLength(0, 4);
    axis.setSubTicks(logarithmic);
    axis.setSubTickLength(0, 2);
    axis.grid()->setPen({QColor(0xe6, 0xe9, 0xee)});
    axis.grid()->setZeroLinePen({QColor(0xc8, 0xcd, 0xd5)});
}

void placeLegend(QCustomPlot& plot, bool shown)
{
    QCPLegend& legend = *plot.legend;
    legend.setVisible(shown);
    if (shown && legend.layout() != plot.plotLayout()) {
        plot.plotLayout()->addElement(2, 0, &legend);
        plot.plotLayout()->setRowStretchFactor(2, 0.001);
    } else if (!shown && legend.layout() == plot.plotLayout()) { // an empty one would squeeze the axes to its width
        plot.axisRect()->insetLayout()->addElement(&legend, Qt::AlignTop);
        plot.plotLayout()->simplify();
    }
    int widest = 1;
    int total = 0;
    for (int i = 0; i < plot.plottableCount(); ++i) {
        const QCPAbstractPlottable* series = plot.plottable(i);
        const int width =
            legend.hasItemWithPlottable(series) ? plot.fontMetrics().horizontalAdvance(series->name()) + 52 : 0;
        widest = std::max(widest, width);
        total += width;
    }
    legend.setWrap(total + 16 <= plot.width() ? 0 : std::max(plot.width() / widest, 1));
    legend.setFillOrder(QCPLegend::foColumnsFirst);
}

void setTitle(QCustomPlot& plot, const QString& title)
{
    auto* element = qobject_cast<QCPTextElement*>(plot.plotLayout()->element(0, 0));
    element->setText(title);
    element->setMargins({0, title.isEmpty() ? 0 : 6, 0, 0});
}

} // namespace warpfit::ui

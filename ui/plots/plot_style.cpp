#include "ui/plots/plot_style.h"

#include "core/base/text.h"
#include "core/io/charts/chart.h"
#include "ui/common/theme.h"

namespace warpfit::ui {
namespace {

void colourAxis(QCPAxis& axis)
{
    const QCustomPlot& plot = *axis.parentPlot();
    const QColor ink = toneOf(Tone::Text, isDark(plot));
    axis.setLabelColor(ink);
    axis.setTickLabelColor(ink);
    axis.setLabelFont(QApplication::font());
    axis.setTickLabelFont(QApplication::font());
    axis.setBasePen({ink});
    axis.setTickPen({ink});
    axis.setSubTickPen({ink});
    axis.grid()->setPen({toneOf(Tone::Grid, isDark(plot))});
    axis.grid()->setZeroLinePen({toneOf(Tone::Line, isDark(plot))});
}

/// Writes 2 M for 2e+06, where no tick of the axis loses a digit by it.
template <class Ticker>
class ReadableTicker final : public Ticker {
public:
    explicit ReadableTicker(double scaledFrom) : m_scaledFrom(scaledFrom) {}

protected:
    QVector<QString> createLabelVector(const QVector<double>& ticks, const QLocale& /*locale*/, QChar /*format*/,
                                       int /*precision*/) override
    {
        const auto isLarge = [this](double tick) { return std::abs(tick) >= m_scaledFrom; };
        const bool scaled = std::ranges::all_of(ticks, [&](double tick) {
            return !isLarge(tick) || QString::number(tick, 'g', 3).toDouble() == std::round(tick);
        });
        QVector<QString> labels;
        labels.reserve(ticks.size());
        for (const double tick : ticks)
            labels.push_back(
                QString::fromStdString(scaled && isLarge(tick) ? scaledNumber(tick) : roundedNumber(tick + 0.0, 8)));
        return labels;
    }

private:
    double m_scaledFrom;
};

/// Labels each decade that there is room for, and 2 and 5 times it on a short axis. The small ticks stand at 2 to 9
/// times a decade, or on the decades that have no label.
class DecadeTicker : public QCPAxisTicker {
protected:
    QVector<double> createTickVector(double step, const QCPRange& range) override
    {
        const double decades = std::log10(range.upper / range.lower);
        m_stride =
            range.lower > 0 && decades >= 0.8 && decades < 700 ? static_cast<int>(std::ceil(decades / tickCount())) : 0;
        if (m_stride == 0)
            return QCPAxisTicker::createTickVector(step, range);
        const auto multiples = 3 * decades <= tickCount() || decades < 1.5 ? QList{1, 2, 5} : QList{1};
        QVector<double> ticks;
        for (int power = m_stride * static_cast<int>(std::floor(std::log10(range.lower) / m_stride));
             ticks.empty() || ticks.back() < range.upper; power += m_stride) {
            for (const int multiple : multiples)
                ticks.push_back(multiple * std::pow(10.0, power));
        }
        return ticks;
    }

    QVector<double> createSubTickVector(int count, const QVector<double>& ticks) override
    {
        if (m_stride == 0 || ticks.empty())
            return QCPAxisTicker::createSubTickVector(count, ticks);
        QVector<double> small;
        for (auto power = static_cast<int>(std::floor(std::log10(ticks.front()))); std::pow(10.0, power) < ticks.back();
             ++power) {
            for (int multiple = 1; multiple <= (m_stride == 1 ? 9 : 1); ++multiple) {
                if (const double value = multiple * std::pow(10.0, power); !ticks.contains(value))
                    small.push_back(value);
            }
        }
        return small;
    }

private:
    int m_stride = 0; ///< in decades between labels; 0 where the axis is so short that its ticks are evenly spaced
};

} // namespace

void stylePlot(QCustomPlot& plot)
{
    plot.setAutoAddPlottableToLegend(false);
    plot.axisRect()->setMinimumMargins({72, 12, 16, 12}); // so that stacked plots line up
    plot.legend->setBorderPen(Qt::NoPen);
    plot.legend->setBrush(Qt::NoBrush);
    plot.legend->setMargins({8, 0, 8, 4});
    plot.legend->setRowSpacing(0);
    plot.plotLayout()->setRowSpacing(0);
    plot.plotLayout()->insertRow(0);
    plot.plotLayout()->addElement(0, 0, new QCPTextElement(&plot));
}

bool isDark(const QCustomPlot& plot)
{
    return plot.property("dark").toBool();
}

void colourPlot(QCustomPlot& plot, bool dark, QCPColorScale* colourBar)
{
    plot.setProperty("dark", dark);
    plot.setBackground(toneOf(Tone::Base, dark));
    QFont font = QApplication::font();
    plot.legend->setTextColor(toneOf(Tone::Text, dark));
    plot.legend->setFont(font);
    font.setBold(true);
    auto* title = qobject_cast<QCPTextElement*>(plot.plotLayout()->element(0, 0));
    title->setTextColor(toneOf(Tone::Text, dark));
    title->setFont(font);
    for (QCPAxis* axis : {plot.xAxis, plot.yAxis, colourBar ? colourBar->axis() : plot.yAxis})
        colourAxis(*axis);
}

bool fitLabel(QCPAxis& axis)
{
    const QString whole = axis.label().simplified();
    const QFontMetrics metrics(axis.labelFont());
    const int room = (axis.orientation() == Qt::Vertical ? axis.axisRect()->height() : axis.axisRect()->width()) + 30;
    QString label = whole;
    if (metrics.horizontalAdvance(whole) > room) {
        const qsizetype unit = whole.indexOf(" (");
        if (const qsizetype gap = unit > whole.size() / 3 ? unit : whole.indexOf(' ', whole.size() * 2 / 5); gap > 0)
            label[gap] = '\n';
    }
    const bool differs = label != axis.label();
    axis.setLabel(label);
    return differs;
}

bool fitTicks(QCPAxis& axis)
{
    const int room = QFontMetrics(axis.tickLabelFont()).horizontalAdvance("-0.00000000");
    const int count = axis.scaleType() == QCPAxis::stLogarithmic && axis.range().upper > 6 * axis.range().lower
                          ? std::clamp(3 * axis.axisRect()->width() / (2 * room), 2, 12)
                          : std::clamp(axis.axisRect()->width() / room, 2, 5);
    if (count == axis.ticker()->tickCount())
        return false;
    axis.ticker()->setTickCount(count);
    return true;
}

void styleAxis(QCPAxis& axis, const QString& label, bool logarithmic)
{
    if (axis.label().simplified() != label)
        axis.setLabel(label);
    axis.setScaleType(logarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    if (logarithmic)
        axis.setTicker(QSharedPointer<ReadableTicker<DecadeTicker>>::create(1e3));
    else
        axis.setTicker(QSharedPointer<ReadableTicker<QCPAxisTicker>>::create(1e5));
    axis.ticker()->setTickCount(logarithmic ? 7 : 5);
    axis.setTickLength(0, 4);
    axis.setSubTicks(logarithmic);
    axis.setSubTickLength(0, 2);
    colourAxis(axis);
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

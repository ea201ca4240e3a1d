#include "ui/curves/trace_plot.h"

namespace warpfit::ui {

TracePlot::TracePlot()
{
    connect(this, &PlotWidget::viewChanged, this, &TracePlot::redraw);
}

void TracePlot::showTrace(std::shared_ptr<const dsp::Envelope> envelope, Chart frame, int colour)
{
    const QRectF seen = view();
    const ChartAxis before = std::exchange(m_frame, std::move(frame)).x;
    m_drawing.cancel();
    m_envelope = std::move(envelope);
    m_colour = colour;
    m_frame.series = {m_envelope->whole()};
    m_frame.x.range = m_frame.xLimits();
    m_frame.y.range = m_frame.yLimits();
    m_drawn = *m_frame.x.range;
    draw(m_envelope->whole());
    resetView();
    if (m_frame.x.range == before.range && m_frame.x.label == before.label)
        showRangeOfX(seen.left(), seen.right());
}

void TracePlot::clear()
{
    m_drawing.cancel();
    m_envelope.reset();
    setChart(m_frame = {});
}

void TracePlot::link(TracePlot& other)
{
    connect(&other, &PlotWidget::viewChanged, this, [this, &other] {
        const QRectF theirs = other.view();
        const bool isAlike =
            m_envelope && m_frame.x.label == other.m_frame.x.label && m_frame.x.range == other.m_frame.x.range;
        if (isAlike &&
            std::abs(view().left() - theirs.left()) + std::abs(view().right() - theirs.right()) > 1e-6 * theirs.width())
            showRangeOfX(theirs.left(), theirs.right());
    });
}

void TracePlot::redraw()
{
    const std::array range{view().left(), view().right()};
    if (!m_envelope || m_drawing.isRunning() || range == m_drawn)
        return;
    m_drawn = range;
    m_drawing.start([envelope = m_envelope,
                     range](const std::stop_token& /*stop*/) { return envelope->between(range[0], range[1]); },
                    [this](Series series) {
                        draw(std::move(series));
                        redraw(); // the view may have moved on meanwhile
                    },
                    [this](const QString& message) { setChart({.title = message.toStdString()}); });
}

void TracePlot::draw(Series series)
{
    series.colour = m_colour;
    m_frame.series = {std::move(series)};
    setChart(m_frame);
}

} // namespace warpfit::ui

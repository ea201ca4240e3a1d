#include "ui/plots/plot_overlays.h"

#include "core/base/text.h"
#include "core/io/charts/figure.h"
#include "ui/common/widgets.h"
#include <algorithm>

namespace warpfit::ui {
namespace {

constexpr double gripPixels = 5;

class FocusFrame final : public QFrame {
public:
    explicit FocusFrame(QWidget* owner) : QFrame(owner)
    {
        setAttribute(Qt::WA_TransparentForMouseEvents);
        setStyleSheet("border: 2px solid palette(link)");
        hide();
        owner->installEventFilter(this);
    }

protected:
    bool eventFilter(QObject* /*watched*/, QEvent* event) override
    {
        if (const auto* focus = dynamic_cast<QFocusEvent*>(event))
            setVisible(focus->gotFocus() &&
                       (focus->reason() == Qt::TabFocusReason || focus->reason() == Qt::BacktabFocusReason));
        else if (event->type() == QEvent::Resize)
            setGeometry(parentWidget()->rect());
        return false;
    }
};

} // namespace

void showFocusOf(QCustomPlot* plot)
{
    (new FocusFrame(plot))->setGeometry(plot->rect());
}

void ScaleBar::draw(QCPPainter* painter)
{
    const QRectF area = mParentPlot->axisRect()->rect();
    const double shownUm = mParentPlot->xAxis->range().size();
    const double barUm = scaleBarLength(0.7 * shownUm);
    const double pixels = area.width() * barUm / shownUm;
    const QRectF bar(area.right() - 16 - pixels, area.bottom() - 16, pixels, 4);
    painter->fillRect(bar, Qt::white);
    painter->setPen(Qt::white);
    painter->setFont(mParentPlot->font());
    painter->drawText(bar.adjusted(-40, -30, 40, -6), Qt::AlignHCenter | Qt::AlignBottom,
                      qString(lengthText(1000 * barUm)));
}

LimitHandles::LimitHandles(QCustomPlot* plot, std::function<void(Limits, bool)> dragged)
    : QCPLayerable(plot, "legend"), m_dragged(std::move(dragged))
{
    connect(plot, &QCustomPlot::mouseMove, this, [this](QMouseEvent* event) {
        const bool isOver = visible() && selectTest(event->position(), false, nullptr) >= 0;
        mParentPlot->setCursor(isOver ? Qt::SplitHCursor : Qt::ArrowCursor);
    });
}

double LimitHandles::pixelOf(std::size_t end) const
{
    const QCPRange range = mParentPlot->xAxis->range();
    const QRectF area = mParentPlot->axisRect()->rect();
    const double pixel = mParentPlot->xAxis->coordToPixel(std::clamp(m_limits.at(end), range.lower, range.upper));
    return std::max(std::min(pixel, area.right() - gripPixels), area.left() + gripPixels);
}

std::size_t LimitHandles::nearestTo(QPointF position) const
{
    return position.x() < (pixelOf(0) + pixelOf(1)) / 2 ? 0 : 1;
}

double LimitHandles::selectTest(const QPointF& position, bool /*onlySelectable*/, QVariant* /*details*/) const
{
    const bool isOver = mParentPlot->axisRect()->rect().contains(position.toPoint()) &&
                        std::abs(position.x() - pixelOf(nearestTo(position))) <= 2 * gripPixels;
    return isOver ? 0 : -1;
}

void LimitHandles::draw(QCPPainter* painter)
{
    const QRectF area = mParentPlot->axisRect()->rect();
    const QColor colour(0xd5, 0x5e, 0x00);
    for (const std::size_t end : {0, 1}) {
        const double x = pixelOf(end);
        painter->fillRect(
            QRectF(QPointF(end == 0 ? area.left() : area.right(), area.top()), QPointF(x, area.bottom())).normalized(),
            QColor(128, 128, 128, 90));
        painter->fillRect(QRectF(x - 1, area.top(), 2, area.height()), colour);
        painter->fillRect(QRectF(x - gripPixels + 1, area.center().y() - 12, 2 * gripPixels - 2, 24), colour);
    }
}

void LimitHandles::mousePressEvent(QMouseEvent* event, const QVariant& /*details*/)
{
    m_held = nearestTo(event->position());
    event->setAccepted(event->button() == Qt::LeftButton);
}

void LimitHandles::mouseMoveEvent(QMouseEvent* event, const QPointF& /*start*/)
{
    const double x = event->position().x();
    const QRectF area = mParentPlot->axisRect()->rect();
    const double outward = m_held == 0 ? -HUGE_VAL : HUGE_VAL;
    const bool isOff = m_held == 0 ? x <= area.left() + gripPixels : x >= area.right() - gripPixels;
    const double value =
        isOff ? outward : parseNumber(roundedNumber(mParentPlot->xAxis->pixelToCoord(x))).value_or(outward);
    if (m_held == 0 ? value >= m_limits[1] : value <= m_limits[0])
        return;
    m_limits.at(m_held) = value;
    mParentPlot->replot(QCustomPlot::rpQueuedReplot);
    m_dragged(m_limits, false);
}

void LimitHandles::mouseReleaseEvent(QMouseEvent* /*event*/, const QPointF& /*start*/)
{
    m_dragged(m_limits, true);
}

Ruler::Ruler(QCustomPlot* plot, std::function<bool()> isArmed, std::function<void(QLineF)> drawn)
    : QCPLayerable(plot, "legend"), m_isArmed(std::move(isArmed)), m_drawn(std::move(drawn))
{
    connect(plot, &QCustomPlot::mouseMove, this,
            [this] { mParentPlot->setCursor(m_isArmed() ? Qt::CrossCursor : Qt::ArrowCursor); });
}

void Ruler::setLine(QLineF line, double thickness)
{
    m_line = line;
    m_thickness = thickness;
    mParentPlot->replot(QCustomPlot::rpQueuedReplot);
}

double Ruler::selectTest(const QPointF& position, bool /*onlySelectable*/, QVariant* /*details*/) const
{
    return m_isArmed() && mParentPlot->axisRect()->rect().contains(position.toPoint()) ? 0 : -1;
}

void Ruler::draw(QCPPainter* painter)
{
    if (m_line.isNull())
        return;
    const auto pixelOf = [this](QPointF point) {
        return QPointF(mParentPlot->xAxis->coordToPixel(point.x()), mParentPlot->yAxis->coordToPixel(point.y()));
    };
    const QLineF normal = m_line.normalVector().unitVector();
    const QPointF aside = (normal.p2() - normal.p1()) * m_thickness / 2;
    painter->setClipRect(mParentPlot->axisRect()->rect());
    painter->setBrush(Qt::NoBrush);
    painter->setPen(QPen(Qt::white, 1, Qt::DotLine));
    painter->drawPolygon(QPolygonF{pixelOf(m_line.p1() + aside), pixelOf(m_line.p2() + aside),
                                   pixelOf(m_line.p2() - aside), pixelOf(m_line.p1() - aside)});
    painter->setPen(QPen(Qt::white, 1.5));
    painter->drawLine(pixelOf(m_line.p1()), pixelOf(m_line.p2()));

    const QString length = qString(roundedNumber(1000 * m_line.length(), 4) + " nm");
    painter->setFont(mParentPlot->font());
    QRectF label = painter->fontMetrics().boundingRect(length).adjusted(-4, -1, 4, 1);
    label.moveBottomLeft(pixelOf(m_line.p2()) + QPointF(6, -6));
    painter->fillRect(label, QColor(0, 0, 0, 170));
    painter->drawText(label, Qt::AlignCenter, length);
}

void Ruler::mousePressEvent(QMouseEvent* event, const QVariant& /*details*/)
{
    event->setAccepted(event->button() == Qt::LeftButton);
}

void Ruler::mouseMoveEvent(QMouseEvent* event, const QPointF& start)
{
    const auto pointAt = [this](QPointF pixel) {
        return QPointF(mParentPlot->xAxis->pixelToCoord(pixel.x()), mParentPlot->yAxis->pixelToCoord(pixel.y()));
    };
    setLine({pointAt(start), pointAt(event->position())}, m_thickness);
}

void Ruler::mouseReleaseEvent(QMouseEvent* event, const QPointF& start)
{
    if ((event->position() - start).manhattanLength() < gripPixels)
        setLine({}, m_thickness);
    else
        mouseMoveEvent(event, start);
    m_drawn(m_line);
}

} // namespace warpfit::ui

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

} // namespace warpfit::ui

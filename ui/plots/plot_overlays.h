#pragma once

// What is drawn over a plot's data. The plot owns them.

#include <array>
#include <functional>
#include <qcustomplot.h>

namespace warpfit::ui {

/// Frames the plot while the keyboard has brought the focus to it.
void showFocusOf(QCustomPlot* plot);

/// A bar of a round length, on axes in µm.
class ScaleBar : public QCPLayerable {
public:
    explicit ScaleBar(QCustomPlot* plot) : QCPLayerable(plot, "axes") {}

protected:
    void applyDefaultAntialiasingHint(QCPPainter* /*painter*/) const override {}
    void draw(QCPPainter* painter) override;
};

/// A lower and an upper limit of x, with what lies beyond them greyed. Dragging one off the plot opens it.
class LimitHandles : public QCPLayerable {
public:
    using Limits = std::array<double, 2>;

    LimitHandles(QCustomPlot* plot, std::function<void(Limits, bool isReleased)> dragged);
    void setLimits(Limits limits) { m_limits = limits; }

    [[nodiscard]] double selectTest(const QPointF& position, bool onlySelectable, QVariant* details) const override;

protected:
    void applyDefaultAntialiasingHint(QCPPainter* /*painter*/) const override {}
    void draw(QCPPainter* painter) override;
    void mousePressEvent(QMouseEvent* event, const QVariant& details) override;
    void mouseMoveEvent(QMouseEvent* event, const QPointF& start) override;
    void mouseReleaseEvent(QMouseEvent* event, const QPointF& start) override;

private:
    [[nodiscard]] double pixelOf(std::size_t end) const;
    [[nodiscard]] std::size_t nearestTo(QPointF position) const;

    std::function<void(Limits, bool)> m_dragged;
    Limits m_limits{};
    std::size_t m_held = 0;
};

/// A line that the user drags over an image in µm, with its length and a strip around it.
class Ruler : public QCPLayerable {
public:
    /// It takes the mouse while `isArmed()`, and shows nothing until it has a line.
    Ruler(QCustomPlot* plot, std::function<bool()> isArmed, std::function<void(QLineF)> drawn);
    void setLine(QLineF line, double thickness);

    [[nodiscard]] double selectTest(const QPointF& position, bool onlySelectable, QVariant* details) const override;

protected:
    void applyDefaultAntialiasingHint(QCPPainter* painter) const override { painter->setAntialiasing(true); }
    void draw(QCPPainter* painter) override;
    void mousePressEvent(QMouseEvent* event, const QVariant& details) override;
    void mouseMoveEvent(QMouseEvent* event, const QPointF& start) override;
    void mouseReleaseEvent(QMouseEvent* event, const QPointF& start) override;

private:
    std::function<bool()> m_isArmed;
    std::function<void(QLineF)> m_drawn;
    QLineF m_line;
    double m_thickness = 0;
};

} // namespace warpfit::ui

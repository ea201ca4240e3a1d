#pragma once

#include "core/io/charts/chart.h"
#include "core/io/charts/palette.h"
#include "ui/common/background_task.h"
#include "ui/common/page.h"

#include <QLineF>
#include <QRectF>
#include <deque>

class QAbstractButton;
class QCPColorMap;
class QCPColorScale;
class QCPGraph;
class QCustomPlot;
class QLabel;
class QMenu;

namespace warpfit::ui {

class LimitHandles;
class Ruler;
class ScaleBar;

/// An image on a plot's axes.
struct PlotImage {
    int width = 0;
    int height = 0;
    std::vector<float> values; ///< row by row
    QRectF area;               ///< that it covers
    QRectF whole;              ///< what resetting the view shows
    QString lengthUnit;
    QString valueLabel;
    double low = 0; ///< the contrast limits
    double high = 1;
    Palette palette = Palette::Hot;
    std::array<QString, 2> axisNames{"x", "y"};
    bool isUpright = false; ///< with y upward
    QString title;
    std::vector<float> brightness; ///< of each value, from 0 to 1; empty for full
    bool hasScaleBar = false;      ///< for lengths in µm
};

/// The one plot: the wheel zooms, dragging pans, Shift+drag zooms to a box, a double click resets, hovering reads
/// values, and a click in the legend hides a series. The arrows, +, − and 0 do the same. New data keep the user's zoom.
/// It shows charts or images, not both.
class PlotWidget : public QWidget, public Exportable {
    Q_OBJECT

public:
    explicit PlotWidget(QWidget* parent = nullptr);

    void setChart(const Chart& chart);
    void setImage(const PlotImage& image);
    /// Rings on the image, if there is one yet.
    void setMarkers(const QList<QPointF>& points);
    /// Two upright lines on a chart, which the user may drag. An infinite one rests at the edge.
    void setLimits(std::optional<std::array<double, 2>> limits);
    [[nodiscard]] const Chart& chart() const { return m_chart; }
    /// For controls of the plot's owner, beside its menu.
    void addControl(QWidget* control);
    /// A drag selects a range of x while `button` is checked, or with Ctrl.
    void allowSelecting(QAbstractButton* button) { m_selecting = button; }
    /// On an image in µm, a drag draws a ruler while `button` is checked. A click takes it away.
    void allowMeasuring(QAbstractButton* button);
    /// Puts that ruler on a line, with a strip of this thickness around it.
    void setRuler(QLineF line, double thickness);
    /// Makes this a strip below another plot, with the same x.
    void follow(PlotWidget& leader);
    /// Makes two images zoom and pan together.
    void zoomWith(PlotWidget& other);
    /// Leaves the menu to a right click.
    void makeCompact();

    void resetView();
    /// As if the user had zoomed to it.
    void showRangeOfX(double low, double high);
    [[nodiscard]] QRectF view() const;
    /// Where a point of the axes is on the screen.
    [[nodiscard]] QPoint onScreen(QPointF point) const;
    /// In device pixels.
    [[nodiscard]] QSize viewPixels() const;

    void exportContent() override;
    /// A row for each point or pixel.
    [[nodiscard]] Table data() const;

Q_SIGNALS:
    void viewChanged();
    void rangeSelected(double low, double high);
    void clicked(QPointF point);
    void rulerDrawn(QLineF line);
    void limitsDragged(std::array<double, 2> limits, bool isReleased);

protected:
    void changeEvent(QEvent* event) override;
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    /// Draws the plot as PNG, SVG, PDF or CSV by the name's ending. What it returns finishes the file, on any thread.
    /// Both throw OutputError.
    [[nodiscard]] std::function<void()> beginSaving(const std::filesystem::path& path);
    void onWhite(const std::function<void()>& draw);
    void copyImage();
    void showData();
    void askExportSize();
    void restyle(bool dark);
    /// Returns whether the key means anything to a plot.
    bool takeKey(int key);
    void buildMenu(QMenu* menu);
    void connectMouse();
    void keepPixelsSquare();
    void readOut(QPointF position);

    QCustomPlot* m_plot;
    QLabel* m_readout;
    QString m_note; ///< shown there while nothing is read out
    QAbstractButton* m_selecting = nullptr;
    QCPColorMap* m_map = nullptr;
    QCPColorScale* m_colourBar = nullptr;
    QCPGraph* m_markers = nullptr;
    LimitHandles* m_limits = nullptr;
    ScaleBar* m_scaleBar = nullptr;
    Ruler* m_ruler = nullptr;
    QPointF m_pressedAt;
    Chart m_chart;
    QRectF m_whole;
    QStringList m_hiddenSeries;
    std::array<std::optional<bool>, 2> m_logarithmic; ///< the user's choice for x and y
    std::deque<BackgroundTask> m_exports;
    bool m_zoomed = false;
    bool m_hasMoved = false; ///< by the user, and so leads those that zoom with it
};

} // namespace warpfit::ui
